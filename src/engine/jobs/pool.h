/* The worker threads.
 *
 * The classes of job that have work share the workers' time equally, so a query does not wait
 * behind a backlog of chunks. Within a class, each client has a queue, and the queues share its
 * time as fair.h describes. A worker never waits for another job: a job that must wait is parked.
 * One thread, the owner, submits jobs and collects them. */
#pragma once

#include <stdatomic.h>
#include <urcu/list.h>

#include "base/error.h"
#include "base/thread.h"
#include "base/waiter.h"
#include "engine/ground/meshing.h"
#include "engine/jobs/fair.h"

typedef struct Pool Pool;

typedef enum JobClass {
    JOB_QUERY,
    JOB_UPKEEP,  /* of views that have loaded */
    JOB_LOADING, /* of chunks, and of views that have not */
    JOB_CLASS_COUNT
} JobClass;

/* Must outlast its jobs. Its fields belong to the pool. */
typedef struct JobQueue {
    JobClass job_class;
    FairQueue jobs;
} JobQueue;

typedef struct Job Job;

struct Job {
    /* Runs on a worker, and should yield once clock_now() passes the deadline. */
    Outcome (*run)(Job *job, Scratch *scratch, int64_t deadline);

    void (*ended)(Job *job); /* on the owner's thread, which has the job back */

    Waiter waiter;         /* for `run` to enlist */
    Outcome outcome;       /* once collected; OUTCOME_FAILED if it was cancelled in time */
    atomic_bool cancelled; /* by job_cancel() */

    /* The pool's own. */
    Pool *pool;
    JobQueue *queue;
    struct cds_list_head link;
    bool queued, parked, woken;
};

typedef struct PoolSettings {
    int workers;
    Simd simd;
    Notifier notifier;
    size_t source_bytes; /* for scratch_create() */
} PoolSettings;

Pool *pool_create(const PoolSettings *settings, Error *error);

/* Requires that every job has been collected. Accepts NULL. */
void pool_destroy(Pool *pool);

void job_queue_init(JobQueue *queue, JobClass job_class);

/* The job belongs to the pool until it is collected. */
void pool_submit(Pool *pool, JobQueue *queue, Job *job);

/* Makes a job end soon: at once if it is waiting for its turn, since it holds memory meanwhile.
 * The job need not be under way. */
void job_cancel(Job *job);

/* Calls `ended` for each job that has, in that order. */
void pool_collect(Pool *pool);

/* Jobs submitted and not yet collected. */
size_t pool_backlog(const Pool *pool);
