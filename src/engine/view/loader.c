#include "engine/view/loader.h"

#include <stdlib.h>

#include "base/allocation.h"

enum {
    LOAD_JOBS = 4,
    CHUNKS_PER_JOB = 4, /* fewer are not worth waking another worker for */
};

/* Each job may pass the load's room by a chunk, so a small room gets one job. */
#define ROOM_PER_JOB (32 * KIB)

typedef struct Load Load;

typedef struct LoadJob {
    Job job;
    Load *load;
    BrickSet bricks;
    bool has_slot; /* it is in the middle of loading `slot` */
    size_t slot;
    Error error;
} LoadJob;

/* A slot stands for each of the next wanted chunks. Those that fit into the room are loaded. */
struct Load {
    Loader *loader;
    JobQueue *queue;
    size_t room;
    atomic_size_t bytes; /* loaded so far */
    atomic_size_t next_slot;
    const CacheItem *slots[LOAD_CHUNKS];
    const CacheItem *patches[LOAD_CHUNKS]; /* for some of the contours in `slots` */
    int jobs_out;
    LoadJob jobs[LOAD_JOBS];
};

static WantedChunk *wanted_at(const Loader *loader, size_t slot)
{
    return &BUFFER_ITEMS(&loader->step.wanted, WantedChunk)[loader->taken + slot];
}

static size_t slot_count(const Loader *loader)
{
    return MIN(BUFFER_COUNT(&loader->step.wanted, WantedChunk) - loader->taken, LOAD_CHUNKS);
}

static EncodedChunk chunk_at(const Loader *loader, size_t slot)
{
    const WantedChunk *wanted = wanted_at(loader, slot);
    const CacheItem *item = loader->load->slots[slot];
    return (EncodedChunk){wanted->key,         wanted->mask, loader->goal.snapshot->revision,
                          loader->goal.format, item->value,  .etag = item->digest};
}

static LoadedContour contour_at(const Loader *loader, size_t slot)
{
    const WantedChunk *wanted = wanted_at(loader, slot);
    const CacheItem *item = loader->load->slots[slot];
    const CacheItem *patch = loader->load->patches[slot];
    return (LoadedContour){wanted->key,
                           item->digest,
                           wanted->stamp,
                           item->value,
                           .patch = patch ? patch->value : NULL,
                           .is_ahead = !wanted->leaf};
}

static bool is_full(const Load *load)
{
    return load->bytes > load->room;
}

/* On a worker. */

static Outcome load_mesh(Load *load, const Reader *reader, size_t slot, Error *error)
{
    const Loader *loader = load->loader;
    const WantedChunk *wanted = wanted_at(loader, slot);
    const CacheItem *item;
    const Outcome outcome =
        chunks_get_as(reader, wanted->key, wanted->mask, loader->goal.format, &item, error);
    if (outcome != OUTCOME_DONE)
        return outcome;
    load->slots[slot] = item;
    const EncodedChunk chunk = chunk_at(loader, slot);
    load->bytes += chunk_triangles(&chunk) > 0 ? chunk_bytes(&chunk) : 0;
    return OUTCOME_DONE;
}

static Outcome load_contour(Load *load, const Reader *reader, size_t slot, Error *error)
{
    const Loader *loader = load->loader;
    const ChunkKey key = wanted_at(loader, slot)->key;
    const uint64_t stamp = wanted_at(loader, slot)->stamp;
    const CacheItem *item;
    Outcome outcome = contours_get(reader, key, stamp, &item, error);
    if (outcome != OUTCOME_DONE)
        return outcome;
    const MirroredChunk *base = mirror_find_base(&loader->mirror, key, item->digest);
    if (base)
        outcome = contours_get_patch(reader, key, base->stamp, stamp, item, &load->patches[slot]);
    if (outcome != OUTCOME_DONE) {
        cache_release(item);
        return outcome;
    }
    load->slots[slot] = item;
    const LoadedContour contour = contour_at(loader, slot);
    load->bytes += mirror_cost(&loader->mirror, &contour);
    return OUTCOME_DONE;
}

static Outcome load_slot(LoadJob *job, Scratch *scratch, size_t slot)
{
    Load *load = job->load;
    const Loader *loader = load->loader;
    if (load->slots[slot])
        return OUTCOME_DONE;
    const Reader reader = {loader->chunks, loader->goal.snapshot, scratch, &job->job.waiter,
                           &job->bricks};
    return loader->goal.format == FORMAT_LATTICE ? load_contour(load, &reader, slot, &job->error)
                                                 : load_mesh(load, &reader, slot, &job->error);
}

static Outcome plan_and_search_cache(Job *base, Scratch *scratch, int64_t deadline)
{
    LoadJob *job = (LoadJob *)base;
    Loader *loader = job->load->loader;
    const StepGoal *goal = &loader->goal;
    const Reader reader = {loader->chunks, goal->snapshot, scratch, &base->waiter, &job->bricks};
    const Outcome outcome = survey_run(&loader->survey, &reader, goal->viewpoint, deadline);
    if (outcome != OUTCOME_DONE)
        return outcome;
    plan_use_details(loader->plan, &loader->survey.details);
    if (!plan_step(loader->plan, goal->viewpoint, goal->snapshot, goal->edited, goal->budget,
                   &loader->step)) {
        error_no_memory(&job->error);
        return OUTCOME_FAILED;
    }
    loader->is_planned = true;
    for (size_t slot = 0; slot < slot_count(loader) && !is_full(job->load); slot++)
        load_slot(job, NULL, slot);
    return OUTCOME_DONE;
}

static Outcome load_slots(Job *base, Scratch *scratch, int64_t deadline)
{
    LoadJob *job = (LoadJob *)base;
    Load *load = job->load;
    do {
        if (!job->has_slot &&
            (is_full(load) || (job->slot = load->next_slot++) >= slot_count(load->loader)))
            return OUTCOME_DONE;
        const Outcome outcome = load_slot(job, scratch, job->slot);
        job->has_slot = outcome == OUTCOME_PARKED;
        if (outcome != OUTCOME_DONE)
            return outcome;
    } while (clock_now() < deadline);
    return OUTCOME_YIELDED;
}

/* On the owner's thread. */

static void on_job_ended(Job *job);

static void submit(Load *load, Outcome (*run)(Job *, Scratch *, int64_t), size_t count)
{
    load->jobs_out = (int)count;
    for (size_t i = 0; i < count; i++) {
        LoadJob *job = &load->jobs[i];
        job->load = load;
        job->job.run = run;
        job->job.ended = on_job_ended;
        pool_submit(load->loader->pool, load->queue, &job->job);
    }
}

/* Returns whether there were any to load. */
static bool load_empty_slots(Load *load)
{
    size_t empty = 0;
    for (size_t slot = 0; slot < slot_count(load->loader); slot++)
        empty += load->slots[slot] == NULL;
    if (empty == 0 || is_full(load))
        return false;
    const size_t useful = 1 + MIN((empty - 1) / CHUNKS_PER_JOB, load->room / ROOM_PER_JOB);
    submit(load, load_slots, MIN(useful, (size_t)MIN(load->loader->workers, LOAD_JOBS)));
    return true;
}

bool loader_is_busy(const Loader *loader)
{
    return loader->load && loader->load->jobs_out > 0;
}

const Error *loader_error(const Loader *loader)
{
    const Load *load = loader->load;
    static const Error cancelled = {ERROR_CANCELLED, "the load was cancelled"};
    for (int i = 0; i < LOAD_JOBS; i++) {
        if (load->jobs[i].error.code != ERROR_NONE)
            return &load->jobs[i].error;
    }
    return load->jobs->job.cancelled ? &cancelled : NULL;
}

static void on_job_ended(Job *job)
{
    Load *load = ((LoadJob *)job)->load;
    Loader *loader = load->loader;
    brickset_clear(&((LoadJob *)job)->bricks);
    if (--load->jobs_out > 0)
        return;
    if (loader_error(loader) || job->run != plan_and_search_cache || !load_empty_slots(load))
        loader->loaded(loader);
}

void loader_use_contours(Loader *loader)
{
    loader->mirror = mirror_create();
    plan_leave_stitching(loader->plan, &loader->mirror.chunks);
}

void loader_begin_step(Loader *loader, StepGoal goal)
{
    if (goal.format != loader->goal.format)
        plan_forget(loader->plan);
    loader->goal = goal;
    loader->taken = 0;
    loader->is_planned = extent_is_empty(goal.edited) &&
                         survey_is_current(&loader->survey, goal.viewpoint, goal.snapshot) &&
                         plan_suits(loader->plan, goal.viewpoint, &loader->step);
}

bool loader_load(Loader *loader, JobQueue *queue, size_t room)
{
    Load *load = loader->load = calloc(1, sizeof *load);
    if (!load)
        return false;
    load->loader = loader;
    load->queue = queue;
    load->room = room;
    if (loader->is_planned)
        load_empty_slots(load);
    else
        submit(load, plan_and_search_cache, 1);
    return true;
}

void loader_cancel(Loader *loader)
{
    for (int i = 0; i < LOAD_JOBS; i++)
        job_cancel(&loader->load->jobs[i].job);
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

/* Moves the chunks that were not loaded to the back of the slots, in their order. */
static void pass_loaded_slots(Loader *loader)
{
    size_t first_left = slot_count(loader);
    for (size_t slot = first_left; slot-- > 0;) {
        if (!loader->load->slots[slot])
            *wanted_at(loader, --first_left) = *wanted_at(loader, slot);
    }
    loader->taken += first_left;
}

size_t loader_take(Loader *loader, const Buffer *held, EncodedChunk chunks[LOAD_CHUNKS])
{
    size_t count = 0;
    for (size_t slot = 0; slot < slot_count(loader); slot++) {
        if (!loader->load->slots[slot])
            continue;
        EncodedChunk chunk = chunk_at(loader, slot);
        chunk.unchanged = is_listed(held, chunk.etag);
        const ChunkAction action = plan_deliver(loader->plan, wanted_at(loader, slot), chunk.etag,
                                                chunk_triangles(&chunk) > 0);
        if (action == CHUNK_SEND)
            chunks[count++] = chunk;
        else if (action == CHUNK_REMOVE)
            BUFFER_PUSH(&loader->step.removed, chunk.key);
    }
    pass_loaded_slots(loader);
    return count;
}

size_t loader_take_contours(Loader *loader, const Buffer *held, LoadedContour contours[LOAD_CHUNKS])
{
    size_t count = 0;
    for (size_t slot = 0; slot < slot_count(loader); slot++) {
        if (!loader->load->slots[slot])
            continue;
        LoadedContour contour = contour_at(loader, slot);
        contour.is_listed = is_listed(held, contour.etag);
        /* Above level 0, a chunk with no surface may still get transition cells. */
        const bool is_needed = contour.whole->size > 0 || contour.key.lod > 0 || contour.is_ahead;
        if (!contour.is_ahead && plan_deliver(loader->plan, wanted_at(loader, slot), contour.etag,
                                              is_needed) == CHUNK_REMOVE)
            BUFFER_PUSH(&loader->step.removed, contour.key);
        if (is_needed)
            contours[count++] = contour;
    }
    pass_loaded_slots(loader);
    return count;
}

void loader_end_load(Loader *loader)
{
    for (size_t slot = 0; slot < LOAD_CHUNKS; slot++) {
        cache_release(loader->load->slots[slot]);
        cache_release(loader->load->patches[slot]);
    }
    free(loader->load);
    loader->load = NULL;
}

bool loader_has_taken_step(const Loader *loader)
{
    return loader->is_planned && slot_count(loader) == 0;
}

void loader_end_step(Loader *loader)
{
    snapshot_release(loader->goal.snapshot);
    loader->goal.snapshot = NULL;
    buffer_free(&loader->step.wanted);
    if (loader->step.removed.size == 0)
        buffer_free(&loader->step.removed);
}

size_t loader_bytes(const Loader *loader)
{
    return plan_bytes(loader->plan) + survey_bytes(&loader->survey) +
           mirror_bytes(&loader->mirror) + allocation_size(loader->step.wanted.data) +
           allocation_size(loader->step.removed.data);
}

void loader_free(Loader *loader)
{
    if (loader->load)
        loader_end_load(loader);
    loader_end_step(loader);
    plan_destroy(loader->plan);
    survey_free(&loader->survey);
    mirror_free(&loader->mirror);
    buffer_free(&loader->step.removed);
}
