/* Requests that may need a worker. See call.h. */
#include <stdlib.h>

#include "server/call.h"

/* A ray over cached terrain ends well within this; one that does not moves to a worker. */
#define TIME_ON_LOOP (50 * MICROSECOND)

static Outcome run_with(Task *task, Workshop *workshop, int64_t deadline)
{
    Server *server = task->connection->server;
    Reader reader = {&server->chunks, &server->config->world.field, workshop, &task->job.waiter};
    return task->kind->run(task, &reader, deadline);
}

static Outcome run_on_worker(Job *job, Workshop *workshop, int64_t deadline)
{
    return run_with(CONTAINER_OF(job, Task, job), workshop, deadline);
}

void *task_create(Call *call, const TaskKind *kind, size_t size)
{
    Task *task = calloc(1, size);
    if (!task) {
        error_no_memory(&call->error);
        return NULL;
    }
    task->job.run = run_on_worker;
    task->kind = kind;
    task->connection = call->connection;
    task->id = call->id;
    return task;
}

void task_destroy(Task *task)
{
    task->kind->release(task);
    free(task);
}

static void answer(Task *task, Outcome outcome)
{
    Buffer *out = &task->connection->output;
    if (outcome == OUTCOME_DONE) {
        rpc_begin_reply(out, task->id);
        task->kind->write_result(task, out);
    } else {
        task->connection->server->counters.errors++;
        rpc_write_error(out, task->id, &task->error);
    }
}

void task_start(Task *task, size_t bytes)
{
    Outcome outcome = run_with(task, NULL, clock_now() + TIME_ON_LOOP);
    if (outcome != OUTCOME_YIELDED) {
        answer(task, outcome);
        task_destroy(task);
        return;
    }
    Connection *connection = task->connection;
    task->bytes = bytes;
    cds_list_add_tail(&task->link, &connection->tasks);
    connection->task_count++;
    connection->task_bytes += bytes;
    pool_submit(connection->server->pool, &connection->lane, &task->job);
}

void task_receive(Job *job)
{
    Task *task = CONTAINER_OF(job, Task, job);
    Connection *connection = task->connection;
    if (!task->answered)
        answer(task, job->outcome);
    cds_list_del(&task->link);
    connection->task_count--;
    connection->task_bytes -= task->bytes;
    task_destroy(task);
    connection_wake(connection);
}

static void drop(Task *task)
{
    task->answered = true;
    atomic_store(&task->job.cancelled, true);
}

bool tasks_cancel(Connection *connection, uint32_t id)
{
    static const Error cancelled = {ERROR_CANCELLED, "the client cancelled this request"};
    bool found = false;
    Task *task;
    cds_list_for_each_entry (task, &connection->tasks, link) {
        if (task->id != id || task->answered)
            continue;
        drop(task);
        rpc_write_error(&connection->output, id, &cancelled);
        connection->server->counters.cancelled++;
        found = true;
    }
    return found;
}

void tasks_abandon(Connection *connection)
{
    Task *task;
    cds_list_for_each_entry (task, &connection->tasks, link)
        drop(task);
}
