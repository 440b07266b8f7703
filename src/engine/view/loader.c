#include "engine/view/loader.h"

#include <stdlib.h>

enum {
    CHUNKS_A_JOB = 4 /* fewer are not worth waking another worker for */
};

static const WantedChunk *wanted_at(const Loader *loader, size_t slot)
{
    return &BUFFER_ITEMS(&loader->step.wanted, WantedChunk)[loader->window_start + slot];
}

static size_t chunks_left(const Loader *loader)
{
    return BUFFER_COUNT(&loader->step.wanted, WantedChunk) - loader->window_start;
}

static void open_window(Loader *loader)
{
    loader->window_size = MIN(chunks_left(loader), WINDOW_CHUNKS);
    loader->window_taken = 0;
    loader->next_slot = 0;
}

static void close_window(Loader *loader)
{
    for (size_t slot = 0; slot < loader->window_size; slot++) {
        cache_release(loader->window[slot]);
        loader->window[slot] = NULL;
    }
    loader->window_start += loader->window_size;
    loader->window_size = 0;
}

/* On a worker. */

static Reader reader_of(LoaderJob *job, Scratch *scratch)
{
    return (Reader){job->loader->chunks, job->loader->goal.snapshot, scratch, &job->job.waiter,
                    &job->bricks};
}

static Outcome load_slot(LoaderJob *job, const Reader *reader, size_t slot)
{
    Loader *loader = job->loader;
    const WantedChunk *wanted = wanted_at(loader, slot);
    if (loader->window[slot])
        return OUTCOME_DONE;
    return chunks_get_as(reader, wanted->key, wanted->mask, loader->goal.format,
                         &loader->window[slot], &job->error);
}

static Outcome run_plan(Job *base, Scratch *scratch, int64_t deadline)
{
    (void)scratch, (void)deadline;
    LoaderJob *job = (LoaderJob *)base;
    Loader *loader = job->loader;
    const StepGoal *goal = &loader->goal;
    if (!plan_step(loader->plan, goal->viewpoint, goal->snapshot, goal->edited, goal->splits,
                   &loader->step)) {
        error_no_memory(&job->error);
        return OUTCOME_FAILED;
    }
    open_window(loader);
    Reader hits_only = reader_of(job, NULL);
    for (size_t slot = 0; slot < loader->window_size; slot++)
        load_slot(job, &hits_only, slot);
    return OUTCOME_DONE;
}

static Outcome run_load(Job *base, Scratch *scratch, int64_t deadline)
{
    LoaderJob *job = (LoaderJob *)base;
    Reader reader = reader_of(job, scratch);
    do {
        job->slot = job->has_slot ? job->slot : job->loader->next_slot++;
        if (job->slot >= job->loader->window_size)
            return OUTCOME_DONE;
        Outcome outcome = load_slot(job, &reader, job->slot);
        job->has_slot = outcome == OUTCOME_PARKED;
        if (outcome != OUTCOME_DONE)
            return outcome;
    } while (clock_now() < deadline);
    return OUTCOME_YIELDED;
}

/* On the owner's thread. */

static void on_job_ended(Job *job)
{
    Loader *loader = ((LoaderJob *)job)->loader;
    brickset_clear(&((LoaderJob *)job)->bricks);
    if (--loader->jobs_out > 0)
        return;
    const Error *error = NULL;
    for (int i = 0; i < LOADER_JOBS && !error; i++)
        error = loader->jobs[i].error.code == ERROR_NONE ? NULL : &loader->jobs[i].error;
    loader->returned(loader, error);
}

static void submit(Loader *loader, Outcome (*run)(Job *, Scratch *, int64_t), size_t count)
{
    loader->state = LOADER_WORKING;
    loader->jobs_out = (int)count;
    for (size_t i = 0; i < LOADER_JOBS; i++)
        loader->jobs[i].error.code = ERROR_NONE;
    for (size_t i = 0; i < count; i++) {
        LoaderJob *job = &loader->jobs[i];
        job->loader = loader;
        job->has_slot = false;
        job->job.run = run;
        job->job.ended = on_job_ended;
        pool_submit(loader->pool, loader->goal.queue, &job->job);
    }
}

void loader_begin_step(Loader *loader, StepGoal goal)
{
    if (goal.format != loader->goal.format)
        plan_forget(loader->plan);
    loader->goal = goal;
    loader->window_start = 0;
    if (extent_is_empty(goal.edited) &&
        plan_suits(loader->plan, goal.viewpoint, &loader->step.fine_radius)) {
        open_window(loader);
        loader->state = LOADER_READY;
    } else {
        submit(loader, run_plan, 1);
    }
}

void loader_load_window(Loader *loader)
{
    size_t missing = 0;
    for (size_t slot = 0; slot < loader->window_size; slot++)
        missing += loader->window[slot] == NULL;
    const size_t most_jobs = (size_t)MIN(loader->workers, LOADER_JOBS);
    if (missing > 0)
        submit(loader, run_load, MIN(1 + (missing - 1) / CHUNKS_A_JOB, most_jobs));
    else
        loader->state = LOADER_READY;
}

int etag_compare(const void *a, const void *b)
{
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

static bool is_listed(const Buffer *etags, uint64_t etag)
{
    return etags->size > 0 &&
           bsearch(&etag, etags->data, BUFFER_COUNT(etags, uint64_t), sizeof etag, etag_compare);
}

size_t loader_take(Loader *loader, size_t room, const Buffer *held,
                   EncodedChunk chunks[WINDOW_CHUNKS])
{
    size_t count = 0;
    for (size_t bytes = 0; !loader_has_taken_window(loader) && bytes <= room;) {
        const WantedChunk *wanted = wanted_at(loader, loader->window_taken);
        const CacheItem *item = loader->window[loader->window_taken++];
        const EncodedChunk chunk = {
            wanted->key, wanted->mask, loader->goal.snapshot->revision, loader->goal.format,
            item->value, item->digest, is_listed(held, item->digest)};
        const ChunkAction action =
            plan_deliver(loader->plan, wanted, chunk.etag, chunk_triangles(&chunk) > 0);
        if (action == CHUNK_SEND) {
            chunks[count++] = chunk;
            bytes += chunk_bytes(&chunk);
        } else if (action == CHUNK_REMOVE) {
            BUFFER_PUSH(&loader->step.removed, wanted->key);
        }
    }
    return count;
}

bool loader_has_taken_window(const Loader *loader)
{
    return loader->window_taken == loader->window_size;
}

bool loader_has_taken_step(const Loader *loader)
{
    return loader->window_taken == chunks_left(loader);
}

void loader_next_window(Loader *loader)
{
    close_window(loader);
    open_window(loader);
    loader_load_window(loader);
}

void loader_end_step(Loader *loader)
{
    close_window(loader);
    snapshot_release(loader->goal.snapshot);
    loader->goal.snapshot = NULL;
    loader->state = LOADER_IDLE;
    buffer_free(&loader->step.wanted);
    if (loader->step.removed.size == 0)
        buffer_free(&loader->step.removed);
}

void loader_cancel(Loader *loader)
{
    for (int i = 0; i < LOADER_JOBS; i++)
        atomic_store(&loader->jobs[i].job.cancelled, true);
}

void loader_free(Loader *loader)
{
    loader_end_step(loader);
    plan_destroy(loader->plan);
    buffer_free(&loader->step.removed);
}
