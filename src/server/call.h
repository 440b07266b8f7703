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
    Stopwatch stopwatch;
    Error error;
} Call;

typedef struct Task Task;

typedef struct TaskKind {
    /* Runs first on the loop, where the reader makes nothing and so only hits are answered; then
     * on workers until it is done. A failure sets the task's error. */
    Outcome (*run)(Task *task, const Reader *reader, int64_t deadline);
    void (*write_result)(Task *task, Buffer *out);
    void (*release)(Task *task); /* what the task holds, but not the task */

    JobClass tier;
    bool on_clerk;                /* `run` reads the store, so it runs on that thread alone */
    bool (*withdraw)(Task *task); /* optional: false once it is too late to cancel */
} TaskKind;

/* The revision that a read asks for. */
typedef struct Moment {
    uint64_t revision;
    bool exactly; /* and not that one or later */
} Moment;

#define MOMENT_KEYS "min_revision", "at_revision"

Moment args_moment(Args args);

/* The first member of each method's own struct. */
struct Task {
    Job job;
    const TaskKind *kind;
    Connection *connection;
    struct cds_list_head link;
    uint32_t id;
    Stopwatch stopwatch;
    size_t bytes;
    bool answered; /* already, as cancelled; or it never will be */
    Error error;

    Moment moment;
    struct cds_list_head wait_link; /* while it waits for that revision, or is queued */
    int64_t wait_until;
    const Snapshot *snapshot; /* held, once it runs */
    BrickSet bricks;

    Task *whole;                  /* of a part */
    Task *first_part, *next_part; /* see task_add_part() */
    int parts_out;
};

/* False if the bytes are not a request or a notification. */
bool call_dispatch(Connection *connection, const uint8_t *message, size_t size);

/* Below METHOD_COUNT. */
const char *method_name(int index);

/* Starts the reply; the method writes one value to the buffer. */
Buffer *call_reply(Call *call);

/* All zeros after the Task itself. NULL, with the call's error set, when out of memory. */
void *task_create(Call *call, const TaskKind *kind, size_t size);
void task_destroy(Task *task);

/* Before it starts: has the task run as parts, side by side, in place of its own `run`. It ends
 * when all have, and fails if one does. A part starts as all zeros, and is its task's memory. */
void task_add_part(Task *task, Task *part, const TaskKind *kind);

/* Takes the task, and sees that it is answered. `bytes` is the memory that it may come to need. */
void task_start(Task *task, Moment moment, size_t bytes);

/* For a task that is run elsewhere: counts it as in flight, and later answers and destroys it. */
void task_enlist(Task *task, size_t bytes);
void task_finish(Task *task, Outcome outcome);

/* Starts the tasks whose revision has come, and fails those that have waited too long. */
void tasks_resume_early(Server *server);

/* Only so many of a connection's chunks are made at once. These start the queued ones. */
bool tasks_can_resume(const Connection *connection);
void tasks_resume_queued(Connection *connection);

/* On the clerk: shows `visit` the log's entries after `*scanned`, which it advances, until that
 * returns false or the deadline passes. Requires that there is at least one. */
bool task_scan_log(Task *task, uint64_t *scanned, bool (*visit)(Task *task, const LogEntry *entry),
                   int64_t deadline);

/* For editor_collect(). */
void edit_receive(Edit *edit);

/* For a read that waited for its revision in vain. */
void revision_late(Error *error, uint64_t wanted, uint64_t present);

/* Ends the connection's tasks that have this id, and returns whether there were any. */
bool tasks_cancel(Connection *connection, uint32_t id);
void tasks_abandon(Connection *connection);

bool method_hello(Call *call);
bool method_heartbeat(Call *call);
bool method_ticket(Call *call);
bool method_chunk(Call *call);
bool method_ray(Call *call);
bool method_rays(Call *call);
bool method_height(Call *call);
bool method_sample(Call *call);
bool method_sweep(Call *call);
bool method_cancel(Call *call);
bool method_stats(Call *call);
bool method_edit(Call *call);
bool method_view(Call *call);
bool method_watch(Call *call);
bool method_unwatch(Call *call);
bool method_log(Call *call);
bool method_backup(Call *call);
