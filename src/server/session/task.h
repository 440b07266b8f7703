/* A request that may not be answered at once: it is counted against its session, can be cancelled,
 * and gets exactly one reply. Loop thread only, except TaskKind.run. */
#pragma once

#include "engine/read.h"
#include "server/session/call.h"

typedef struct Task Task;

typedef struct TaskKind {
    ReadFunction *run; /* its read is the start of the task */
    void (*write_result)(Task *task, Buffer *out);
    void (*release)(Task *task); /* what the task holds, but not the task */

    JobClass job_class;
    bool uses_store;

    /* For a task that is no read: stops it, or returns false if it is too late. */
    bool (*cancel)(Task *task);
} TaskKind;

/* The first member of each method's own struct. */
struct Task {
    Read read; /* a task that is no read uses only its error */
    const TaskKind *kind;
    Session *session;
    struct cds_list_head link, queue_link;
    uint32_t id;
    Stopwatch stopwatch;
    size_t bytes;
    bool is_answered; /* already, as cancelled; or it never will be */
    bool is_loading;  /* it counts in the session's `loading_count` */
};

/* All zeros after the Task itself. NULL, with the call's error set, when out of memory. */
void *task_create(Call *call, const TaskKind *kind, size_t size);

/* For a task that has not started. */
void task_destroy(Task *task);

/* Takes the task, runs its read, and answers it. `bytes` is the memory that it may come to need. */
void task_start(Task *task, Moment moment, size_t bytes);

/* For a task that is no read: counts it as in flight, and later answers and destroys it. */
void task_enlist(Task *task, size_t bytes);
void task_finish(Task *task, bool succeeded);

/* Whether the session has so many that it should be given no more. */
bool tasks_are_behind(const Session *session);

/* Only so many of a session's chunks are made at once. These start the queued ones. */
bool tasks_can_resume(const Session *session);
void tasks_resume(Session *session);

/* Ends the session's tasks that have this id, and returns whether there were any. */
bool tasks_cancel(Session *session, uint32_t id);

/* For a session whose connection is closing. */
void tasks_abandon(Session *session);
