#include "server/session/task.h"

#include <stdlib.h>

#include "base/allocation.h"
#include "server/limits.h"
#include "server/session/quota.h"

#define CHUNKS_AT_ONCE (MAX_IN_FLIGHT / 2)

#define MEASURING_INTERVAL (5 * MILLISECOND)

static bool has_room_to_load(const Session *session)
{
    return session->tasks.loading_count < CHUNKS_AT_ONCE &&
           !connection_is_clogged(&session->connection);
}

static bool queue_if_no_room(Read *read)
{
    Task *task = (Task *)read;
    Tasks *tasks = &task->session->tasks;
    task->is_loading = has_room_to_load(task->session);
    if (task->is_loading) {
        tasks->loading_count++;
        return false;
    }
    cds_list_add_tail(&task->queue_link, &tasks->queued);
    tasks->queued_count++;
    return true;
}

static void on_read_ended(Read *read)
{
    task_finish((Task *)read, read->succeeded);
}

void *task_create(Call *call, const TaskKind *kind, size_t size)
{
    Task *task = calloc(1, size);
    if (!task) {
        error_no_memory(&call->error);
        return NULL;
    }
    task->read.run = kind->run;
    task->read.ended = on_read_ended;
    task->read.job_class = kind->job_class;
    task->read.uses_store = kind->uses_store;
    task->read.defer = kind->job_class == JOB_LOADING ? queue_if_no_room : NULL;
    task->kind = kind;
    CDS_INIT_LIST_HEAD(&task->growing_link);
    task->session = call->session;
    task->id = call->id;
    task->stopwatch = call->stopwatch;
    return task;
}

void task_destroy(Task *task)
{
    if (task->kind->release)
        task->kind->release(task);
    read_free(&task->read);
    free(task);
}

static Charge measure(const Task *task)
{
    const size_t more = task->kind->held_bytes ? task->kind->held_bytes(task) : 0;
    return charge_of(allocation_size(task) + more, task->bytes);
}

bool task_enlist(Task *task, size_t bytes)
{
    Session *session = task->session;
    task->bytes = bytes;
    cds_list_add_tail(&task->link, &session->tasks.all);
    session->tasks.count++;
    session->tasks.bytes += bytes;
    connection_hold(&session->connection);
    const Charge charge = measure(task);
    if (!quota_admit(session, WORK_REQUEST, charge.reserved, &task->read.error)) {
        task_finish(task, false);
        return false;
    }
    session_charge(session, &task->charge, charge);
    if (task->kind->held_bytes)
        cds_list_add_tail(&task->growing_link, &session->tasks.growing);
    return true;
}

static void start_read(Task *task)
{
    world_read(task->session->service->world, &task->session->tenant->account, &task->read);
}

void task_start(Task *task, Moment moment, size_t bytes)
{
    task->read.moment = moment;
    if (task_enlist(task, bytes))
        start_read(task);
}

static void answer(Task *task, const Error *error)
{
    Buffer *out = &task->session->connection.output;
    task->is_answered = true;
    stopwatch_stop(task->stopwatch, error ? error->code : ERROR_NONE);
    if (error) {
        rpc_write_error(out, task->id, error);
    } else {
        rpc_begin_reply(out, task->id);
        task->kind->write_result(task, out);
    }
}

void task_finish(Task *task, bool succeeded)
{
    Session *session = task->session;
    if (!task->is_answered)
        answer(task, succeeded ? NULL : &task->read.error);
    cds_list_del(&task->link);
    cds_list_del(&task->growing_link);
    session->tasks.count--;
    session->tasks.bytes -= task->bytes;
    session->tasks.loading_count -= task->is_loading;
    session_charge(session, &task->charge, (Charge){0});
    task_destroy(task);
    connection_wake(&session->connection);
    connection_release(&session->connection);
}

void tasks_measure(Session *session)
{
    Tasks *tasks = &session->tasks;
    if (cds_list_empty(&tasks->growing))
        return;
    const int64_t now = clock_now();
    if (now >= tasks->measured_at + MEASURING_INTERVAL) {
        tasks->measured_at = now;
        Task *task;
        cds_list_for_each_entry (task, &tasks->growing, growing_link)
            session_charge(session, &task->charge, measure(task));
    }
    connection_wake_at(&session->connection, tasks->measured_at + MEASURING_INTERVAL);
}

bool tasks_are_behind(const Session *session)
{
    const Tasks *tasks = &session->tasks;
    const size_t queued = tasks->queued_count;
    return tasks->count - queued >= MAX_IN_FLIGHT || tasks->bytes >= MAX_IN_FLIGHT_BYTES ||
           queued >= MAX_QUEUED_CHUNKS || (queued > 0 && !quota_has_plenty(session->service));
}

bool tasks_can_resume(const Session *session)
{
    return session->tasks.queued_count > 0 &&
           (session->connection.is_closing || has_room_to_load(session));
}

void tasks_resume(Session *session)
{
    Tasks *tasks = &session->tasks;
    while (tasks_can_resume(session)) {
        Task *task = CONTAINER_OF(tasks->queued.next, Task, queue_link);
        /* Unlinked from the head, so that the static analyzer sees the head move on. */
        __cds_list_del(&tasks->queued, task->queue_link.next);
        tasks->queued_count--;
        if (task->is_answered)
            task_finish(task, false);
        else
            start_read(task);
    }
}

/* False if it will take effect all the same. */
static bool stop(Task *task)
{
    if (task->kind->cancel)
        return task->kind->cancel(task);
    read_cancel(&task->read);
    return true;
}

bool tasks_cancel(Session *session, uint32_t id)
{
    static const Error cancelled = {ERROR_CANCELLED, "the client cancelled this request"};
    bool found = false;
    Task *task;
    cds_list_for_each_entry (task, &session->tasks.all, link) {
        if (task->id == id && !task->is_answered && stop(task)) {
            answer(task, &cancelled);
            found = true;
        }
    }
    return found;
}

void tasks_abandon(Session *session)
{
    Task *task;
    cds_list_for_each_entry (task, &session->tasks.all, link) {
        stop(task);
        task->is_answered = true;
    }
    tasks_resume(session);
}
