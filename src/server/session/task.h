/* A request that may not be answered at once: it is counted against its session, can be cancelled,
 * and gets exactly one reply. Loop thread only, except TaskKind.run. */
#pragma once

#include "engine/read.h"
#include "server/session/call.h"

typedef struct Task Task;

typedef struct TaskKind {
    ReadFunction *run; /* its read is the start of the task */
    void (*write_result)(Task *task, Buffer *out);
    void (*release)(Task *task); /* optional: what the task holds, but not the task */

    JobClass job_class;
    bool uses_store;

    /* For a task that is no read: stops it, or returns false if it is too late. */
    bool (*cancel)(Task *task);

    /* Optional: the memory that it holds besides its own struct. It is called while the task runs,
     * so a task may outgrow what it declared, and still be charged for it. */
    size_t (*held_bytes)(const Task *task);
} TaskKind;

/* The first member of each method's own struct. */
struct Task {
    Read read; /* a task that is no read uses only its error */
    const TaskKind *kind;
    Session *session;
    struct cds_list_head link, queue_link, growing_link;
    uint32_t id;
    Stopwatch stopwatch;
    size_t bytes; /* as it declared */
    Charge charge;
    bool is_answered; /* already, as cancelled; or it never will be */
    bool is_loading;  /* it counts in the session's `loading_count` */
};

/* All zeros after the Task itself. NULL, with the call's error set, when out of memory. */
void *task_create(Call *call, const TaskKind *kind, size_t size);

/* For a task that has not started. */
void task_destroy(Task *task);

/* Takes the task, runs its read, and answers it. `bytes` is the memory that it is expected to need.
 * If there is no room for that, the answer is `busy`. */
void task_start(Task *task, Moment moment, size_t bytes);

/* For a task that is no read: counts it as in flight. If there is no room, it answers `busy`,
 * destroys the task and returns false. Otherwise task_finish() later answers and destroys it. */
bool task_enlist(Task *task, size_t bytes);
void task_finish(Task *task, bool succeeded);

/* For the end of a turn: charges the session for what its tasks have grown to. */
void tasks_measure(Session *session);

/* Whether the session has so many that it should be given no more. */
bool tasks_are_behind(const Session *session);

/* Only so many of a session's chunks are made at once. These start the queued ones. */
bool tasks_can_resume(const Session *session);
void tasks_resume(Session *session);

/* Ends the session's tasks that have this id, and returns whether there were any. */
bool tasks_cancel(Session *session, uint32_t id);

/* For a session whose connection is closing. */
void tasks_abandon(Session *session);
