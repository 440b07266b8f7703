/* A request, from its bytes to its reply. Loop thread only, except TaskKind.run.
 *
 * A method either replies at once, or starts a task, or returns false with the call's error set. */
#pragma once

#include "server/connection.h"
#include "wire/args.h"
#include "wire/rpc.h"

/* Lasts only while its method runs, and so do its arguments. */
typedef struct Call {
    Server *server;
    Connection *connection;
    uint32_t id;
    const Value *args;
    Error error;
} Call;

typedef struct Task Task;

typedef struct TaskKind {
    /* Runs first on the loop, where the reader makes nothing and so only hits are answered; then
     * on workers until it is done. A failure sets the task's error. */
    Outcome (*run)(Task *task, const Reader *reader, int64_t deadline);
    void (*write_result)(Task *task, Buffer *out);
    void (*release)(Task *task); /* what the task holds, but not the task */
} TaskKind;

/* The first member of each method's own struct. */
struct Task {
    Job job;
    const TaskKind *kind;
    Connection *connection;
    struct cds_list_head link;
    uint32_t id;
    size_t bytes;
    bool answered; /* already, as cancelled; or it never will be */
    Error error;
};

/* False if the bytes are not a request or a notification. */
bool call_dispatch(Connection *connection, const uint8_t *message, size_t size);

/* Starts the reply; the method writes one value to the buffer. */
Buffer *call_reply(Call *call);

/* All zeros after the Task itself. NULL, with the call's error set, when out of memory. */
void *task_create(Call *call, const TaskKind *kind, size_t size);
void task_destroy(Task *task);

/* Takes the task, and sees that it is answered. `bytes` is the memory that it may come to need. */
void task_start(Task *task, size_t bytes);

/* For pool_collect(). */
void task_receive(Job *job);

/* Ends the connection's tasks that have this id, and returns whether there were any. */
bool tasks_cancel(Connection *connection, uint32_t id);
void tasks_abandon(Connection *connection);

bool method_hello(Call *call);
bool method_chunk(Call *call);
bool method_ray(Call *call);
bool method_rays(Call *call);
bool method_cancel(Call *call);
bool method_stats(Call *call);
