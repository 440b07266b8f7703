/* Under the lock, a submitted job is in its queue, on a worker, parked, or in `ended`. */
#include "engine/jobs/pool.h"

#include <assert.h>
#include <stdlib.h>

#include "engine/cache/cache.h"

#define MOST_SAVED (8 * TIME_SLICE)

typedef struct Worker {
    Pool *pool;
    Scratch *scratch;
    pthread_t thread;
} Worker;

typedef struct Share {
    FairShare queues;
    int64_t spent; /* of the workers' time */
} Share;

struct Pool {
    PoolSettings settings;
    size_t backlog; /* the owner's */

    pthread_mutex_t lock;
    pthread_cond_t has_work;
    Share shares[JOB_CLASS_COUNT];
    struct cds_list_head ended;
    bool stopping;

    int worker_count;
    Worker workers[];
};

void job_queue_init(JobQueue *queue, JobClass job_class)
{
    queue->job_class = job_class;
    fair_queue_init(&queue->jobs);
}

static void enqueue(Pool *pool, Job *job)
{
    /* One that waited goes first: it is older than the rest, and may be holding bricks. */
    fair_push(&pool->shares[job->queue->job_class].queues, &job->queue->jobs, &job->link,
              job->woken);
    job->queued = true;
    job->parked = job->woken = false;
}

/* The one with work that has had the least time, or NULL. */
static Share *share_in_turn(Pool *pool)
{
    Share *next = NULL;
    for (Share *share = pool->shares; share < pool->shares + JOB_CLASS_COUNT; share++) {
        if (!fair_is_empty(&share->queues) && (!next || share->spent < next->spent))
            next = share;
    }
    /* An idle one saves up a little, and no more. */
    for (Share *share = pool->shares; next && share < pool->shares + JOB_CLASS_COUNT; share++)
        share->spent = MAX(share->spent, next->spent - MOST_SAVED);
    return next;
}

static void wake_job(Waiter *waiter)
{
    Job *job = CONTAINER_OF(waiter, Job, waiter);
    Pool *pool = job->pool;
    pthread_mutex_lock(&pool->lock);
    job->woken = true; /* if it is still on its worker, that one requeues it */
    if (job->parked) {
        enqueue(pool, job);
        pthread_cond_signal(&pool->has_work);
    }
    pthread_mutex_unlock(&pool->lock);
}

/* Returns whether the owner must be told. */
static bool put_back(Pool *pool, Job *job, Outcome outcome)
{
    if (outcome == OUTCOME_PARKED && !job->woken) {
        job->parked = true;
        return false;
    }
    if (outcome == OUTCOME_PARKED || outcome == OUTCOME_YIELDED) {
        enqueue(pool, job);
        return false;
    }
    bool first = cds_list_empty(&pool->ended);
    job->outcome = outcome;
    cds_list_add_tail(&job->link, &pool->ended);
    return first;
}

static void *work(void *argument)
{
    Worker *worker = argument;
    Pool *pool = worker->pool;
    cache_thread_begin();
    pthread_mutex_lock(&pool->lock);
    while (!pool->stopping) {
        Share *share = share_in_turn(pool);
        if (!share) {
            pthread_cond_wait(&pool->has_work, &pool->lock);
            continue;
        }
        Job *job = CONTAINER_OF(fair_pop(&share->queues), Job, link);
        job->queued = false;
        pthread_mutex_unlock(&pool->lock);
        const int64_t began = clock_now();
        Outcome outcome = atomic_load(&job->cancelled)
                              ? OUTCOME_FAILED
                              : job->run(job, worker->scratch, began + TIME_SLICE);
        const int64_t spent = clock_now() - began;
        pthread_mutex_lock(&pool->lock);
        share->spent += spent;
        fair_charge(&job->queue->jobs, spent);
        if (put_back(pool, job, outcome)) {
            pthread_mutex_unlock(&pool->lock);
            pool->settings.notifier.notify(pool->settings.notifier.context);
            pthread_mutex_lock(&pool->lock);
        }
    }
    pthread_mutex_unlock(&pool->lock);
    cache_thread_end();
    return NULL;
}

static bool start_worker(Pool *pool, Error *error)
{
    Worker *worker = &pool->workers[pool->worker_count];
    worker->pool = pool;
    worker->scratch = scratch_create(pool->settings.simd, pool->settings.source_bytes);
    if (!worker->scratch)
        return error_no_memory(error);
    if (!thread_start(&worker->thread, "worker", work, worker, error)) {
        scratch_destroy(worker->scratch);
        return false;
    }
    pool->worker_count++;
    return true;
}

Pool *pool_create(const PoolSettings *settings, Error *error)
{
    Pool *pool = calloc(1, sizeof *pool + (size_t)settings->workers * sizeof(Worker));
    if (!pool) {
        error_no_memory(error);
        return NULL;
    }
    pool->settings = *settings;
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->has_work, NULL);
    for (int kind = 0; kind < JOB_CLASS_COUNT; kind++)
        fair_share_init(&pool->shares[kind].queues);
    CDS_INIT_LIST_HEAD(&pool->ended);
    while (pool->worker_count < settings->workers) {
        if (!start_worker(pool, error)) {
            pool_destroy(pool);
            return NULL;
        }
    }
    return pool;
}

void pool_destroy(Pool *pool)
{
    if (!pool)
        return;
    assert(pool->backlog == 0);
    pthread_mutex_lock(&pool->lock);
    pool->stopping = true;
    pthread_cond_broadcast(&pool->has_work);
    pthread_mutex_unlock(&pool->lock);
    for (int i = 0; i < pool->worker_count; i++) {
        pthread_join(pool->workers[i].thread, NULL);
        scratch_destroy(pool->workers[i].scratch);
    }
    pthread_cond_destroy(&pool->has_work);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}

void pool_submit(Pool *pool, JobQueue *queue, Job *job)
{
    job->pool = pool;
    job->queue = queue;
    job->waiter.wake = wake_job;
    pool->backlog++;
    pthread_mutex_lock(&pool->lock);
    enqueue(pool, job);
    pthread_mutex_unlock(&pool->lock);
    pthread_cond_signal(&pool->has_work);
}

void job_cancel(Job *job)
{
    atomic_store(&job->cancelled, true);
    Pool *pool = job->pool;
    if (!pool)
        return;
    bool must_notify = false;
    pthread_mutex_lock(&pool->lock);
    if (job->queued) {
        job->queued = false;
        fair_remove(&job->queue->jobs, &job->link);
        must_notify = put_back(pool, job, OUTCOME_FAILED);
    }
    pthread_mutex_unlock(&pool->lock);
    if (must_notify)
        pool->settings.notifier.notify(pool->settings.notifier.context);
}

void pool_collect(Pool *pool)
{
    CDS_LIST_HEAD(ended);
    pthread_mutex_lock(&pool->lock);
    cds_list_splice(&pool->ended, &ended);
    CDS_INIT_LIST_HEAD(&pool->ended);
    pthread_mutex_unlock(&pool->lock);

    Job *job;
    Job *next;
    cds_list_for_each_entry_safe (job, next, &ended, link) {
        pool->backlog--;
        job->ended(job);
    }
}

size_t pool_backlog(const Pool *pool)
{
    return pool->backlog;
}
