/* Requests that may need a worker. See call.h. */
#include <inttypes.h>
#include <stdlib.h>

#include "server/call.h"
#include "server/limits.h"
#include "server/quota.h"

/* A ray over cached terrain ends well within this; one that does not moves to a worker. */
#define TIME_ON_LOOP (50 * MICROSECOND)

#define CHUNKS_AT_ONCE (MAX_IN_FLIGHT / 2)

/* What any task takes, beside the bytes that it declares. */
#define TASK_OVERHEAD (2 * KIB)

Moment args_moment(Args args)
{
    int64_t revision = 0;
    bool at_least = args_integer(args, "min_revision", 0, INT64_MAX, &revision);
    bool exactly = args_integer(args, "at_revision", 0, INT64_MAX, &revision);
    if (at_least && exactly)
        args_fail(args, "give min_revision or at_revision, not both");
    return (Moment){(uint64_t)revision, exactly};
}

static Outcome run_with(Task *task, Scratch *scratch, int64_t deadline)
{
    Server *server = task->connection->server;
    Reader reader = {&server->world.chunks, task->snapshot, scratch, &task->job.waiter,
                     &task->bricks};
    return task->kind->run(task, &reader, deadline);
}

static Outcome run_on_worker(Job *job, Scratch *scratch, int64_t deadline)
{
    return run_with(CONTAINER_OF(job, Task, job), scratch, deadline);
}

static void job_ended(Job *job)
{
    Task *task = CONTAINER_OF(job, Task, job);
    task->connection->loading_count -= task->kind->tier == JOB_LOADING;
    connection_wake(task->connection);
    task_finish(task, job->outcome);
}

static void cancel_jobs(Task *task)
{
    atomic_store(&task->job.cancelled, true);
    for (Task *part = task->first_part; part; part = part->next_part)
        atomic_store(&part->job.cancelled, true);
}

static void part_ended(Job *job)
{
    Task *part = CONTAINER_OF(job, Task, job);
    Task *whole = part->whole;
    brickset_clear(&part->bricks);
    if (job->outcome == OUTCOME_FAILED && whole->job.outcome == OUTCOME_DONE) {
        whole->job.outcome = OUTCOME_FAILED;
        whole->error = part->error;
        cancel_jobs(whole);
    }
    if (--whole->parts_out == 0)
        job_ended(&whole->job);
}

void task_add_part(Task *task, Task *part, const TaskKind *kind)
{
    part->job.run = run_on_worker;
    part->job.ended = part_ended;
    part->kind = kind;
    part->connection = task->connection;
    part->whole = task;
    part->next_part = task->first_part;
    task->first_part = part;
    task->parts_out++;
}

void *task_create(Call *call, const TaskKind *kind, size_t size)
{
    Task *task = calloc(1, size);
    if (!task) {
        error_no_memory(&call->error);
        return NULL;
    }
    task->job.run = run_on_worker;
    task->job.ended = job_ended;
    task->kind = kind;
    task->connection = call->connection;
    task->id = call->id;
    task->stopwatch = call->stopwatch;
    return task;
}

void task_destroy(Task *task)
{
    task->kind->release(task);
    brickset_clear(&task->bricks);
    snapshot_release(task->snapshot);
    free(task);
}

static void answer(Task *task, Outcome outcome)
{
    Buffer *out = &task->connection->output;
    stopwatch_stop(task->stopwatch, outcome == OUTCOME_DONE ? ERROR_NONE : task->error.code);
    if (outcome == OUTCOME_DONE) {
        rpc_begin_reply(out, task->id);
        task->kind->write_result(task, out);
    } else {
        rpc_write_error(out, task->id, &task->error);
    }
}

void task_enlist(Task *task, size_t bytes)
{
    Connection *connection = task->connection;
    task->bytes = bytes;
    cds_list_add_tail(&task->link, &connection->tasks);
    connection->task_count++;
    connection->task_bytes += bytes;
    quota_charge(connection, 0, TASK_OVERHEAD + bytes);
}

void task_finish(Task *task, Outcome outcome)
{
    Connection *connection = task->connection;
    if (!task->answered)
        answer(task, outcome);
    cds_list_del(&task->link);
    connection->task_count--;
    connection->task_bytes -= task->bytes;
    quota_charge(connection, TASK_OVERHEAD + task->bytes, 0);
    task_destroy(task);
}

static bool has_room_to_load(const Connection *connection)
{
    return connection->loading_count < CHUNKS_AT_ONCE && !connection_is_clogged(connection);
}

static void hand_to_pool(Task *task)
{
    Connection *connection = task->connection;
    JobClass tier = task->kind->tier;
    if (tier == JOB_LOADING && !has_room_to_load(connection)) {
        /* Its revision might expire meanwhile, so it takes one anew. */
        snapshot_release(task->snapshot);
        task->snapshot = NULL;
        cds_list_add_tail(&task->wait_link, &connection->queued);
        connection->queued_count++;
        return;
    }
    connection->loading_count += tier == JOB_LOADING;
    pool_submit(connection->server->pool, &connection->lanes[tier], &task->job);
}

/* Requires that its revision has come. */
static void launch(Task *task)
{
    Connection *connection = task->connection;
    Server *server = connection->server;
    Timeline *timeline = server->world.timeline;
    task->snapshot = task->moment.exactly ? timeline_at(timeline, task->moment.revision)
                                          : timeline_latest(timeline);
    if (!task->snapshot) {
        error_set(&task->error, ERROR_EXPIRED,
                  "revision %" PRIu64 " is no longer kept; at_revision reaches back to %" PRIu64,
                  task->moment.revision, timeline_oldest(timeline));
        task_finish(task, OUTCOME_FAILED);
    } else if (task->first_part) {
        for (Task *part = task->first_part; part; part = part->next_part) {
            part->snapshot = task->snapshot;
            pool_submit(server->pool, &connection->lanes[JOB_QUERY], &part->job);
        }
    } else if (task->kind->on_clerk) {
        pool_submit(server->clerk, &connection->clerk_lane, &task->job);
    } else {
        Outcome outcome = run_with(task, NULL, clock_now() + TIME_ON_LOOP);
        if (outcome == OUTCOME_YIELDED)
            hand_to_pool(task);
        else
            task_finish(task, outcome);
    }
}

void task_start(Task *task, Moment moment, size_t bytes)
{
    Server *server = task->connection->server;
    task->moment = moment;
    task_enlist(task, bytes);
    if (moment.revision <= timeline_revision(server->world.timeline)) {
        launch(task);
        return;
    }
    task->wait_until = clock_now() + REVISION_WAIT_MS * MILLISECOND;
    cds_list_add_tail(&task->wait_link, &server->early);
}

void revision_late(Error *error, uint64_t wanted, uint64_t present)
{
    error_set(error, ERROR_UNAVAILABLE,
              "revision %" PRIu64 " did not come within %d ms; the world is at %" PRIu64, wanted,
              REVISION_WAIT_MS, present);
}

void tasks_resume_early(Server *server)
{
    const uint64_t revision = timeline_revision(server->world.timeline);
    const int64_t now = clock_now();
    Task *task;
    Task *next;
    cds_list_for_each_entry_safe (task, next, &server->early, wait_link) {
        bool has_come = task->moment.revision <= revision;
        if (!has_come && !task->answered && now < task->wait_until)
            continue;
        cds_list_del(&task->wait_link);
        connection_wake(task->connection);
        if (has_come && !task->answered) {
            launch(task);
            continue;
        }
        revision_late(&task->error, task->moment.revision, revision);
        task_finish(task, OUTCOME_FAILED);
    }
}

bool tasks_can_resume(const Connection *connection)
{
    return connection->queued_count > 0 && (connection->closing || has_room_to_load(connection));
}

void tasks_resume_queued(Connection *connection)
{
    while (tasks_can_resume(connection)) {
        Task *task = CONTAINER_OF(connection->queued.next, Task, wait_link);
        /* Named from the head, so that the analyzer sees the head move on. */
        __cds_list_del(&connection->queued, task->wait_link.next);
        connection->queued_count--;
        if (task->answered)
            task_finish(task, OUTCOME_FAILED);
        else
            launch(task);
    }
}

/* False if it will take effect all the same. */
static bool stop(Task *task)
{
    if (task->kind->withdraw)
        return task->kind->withdraw(task);
    cancel_jobs(task);
    return true;
}

bool tasks_cancel(Connection *connection, uint32_t id)
{
    static const Error cancelled = {ERROR_CANCELLED, "the client cancelled this request"};
    bool found = false;
    Task *task;
    cds_list_for_each_entry (task, &connection->tasks, link) {
        if (task->id != id || task->answered || !stop(task))
            continue;
        task->answered = true;
        rpc_write_error(&connection->output, id, &cancelled);
        stopwatch_stop(task->stopwatch, ERROR_CANCELLED);
        found = true;
    }
    return found;
}

void tasks_abandon(Connection *connection)
{
    Task *task;
    cds_list_for_each_entry (task, &connection->tasks, link) {
        stop(task);
        task->answered = true;
    }
    tasks_resume_queued(connection);
}
