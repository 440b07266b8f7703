/* Plans one step of a view on a worker, and loads the step's chunks there, a window at a time.
 *
 * A loader belongs to the thread that owns the world, except that while it is LOADER_WORKING its
 * plan, step and window belong to its jobs. */
#pragma once

#include "engine/chunk/chunks.h"
#include "engine/jobs/pool.h"
#include "engine/view/plan.h"

enum {
    WINDOW_CHUNKS = 128, /* that are held at once */
    LOADER_JOBS = 4,
};

typedef enum LoaderState {
    LOADER_IDLE,    /* between steps */
    LOADER_WORKING, /* its jobs are out */
    LOADER_READY,   /* the window's chunks can be taken */
} LoaderState;

/* What a step is to reach. plan_step() explains the first four. */
typedef struct StepGoal {
    Viewpoint viewpoint;
    const Snapshot *snapshot; /* held */
    Extent edited;
    int splits;
    Format format;
    JobQueue *queue;
} StepGoal;

typedef struct Loader Loader;

typedef struct LoaderJob {
    Job job;
    Loader *loader;
    BrickSet bricks;
    bool has_slot; /* it is in the middle of loading `slot` */
    size_t slot;
    Error error;
} LoaderJob;

/* The caller sets the first five fields, and leaves the rest all zeros. */
struct Loader {
    Plan *plan; /* owned */
    Pool *pool;
    int workers;
    Chunks *chunks;

    /* Its jobs are back, and `error` is the first of theirs, or NULL. The callee goes on with
     * loader_load_window() or loader_end_step(), or frees the loader. */
    void (*returned)(Loader *loader, const Error *error);

    LoaderState state;
    StepGoal goal;
    Step step;

    size_t window_start, window_size, window_taken; /* among the step's wanted chunks */
    const CacheItem *window[WINDOW_CHUNKS];
    atomic_size_t next_slot;
    LoaderJob jobs[LOADER_JOBS];
    int jobs_out;
};

/* Requires that it is not working. */
void loader_free(Loader *loader);

/* Requires that it is idle. A step that changes nothing is ready at once. */
void loader_begin_step(Loader *loader, StepGoal goal);

/* Loads what the window lacks, or else becomes ready. */
void loader_load_window(Loader *loader);

/* Takes chunks from the window until those to be sent pass `room` bytes, and returns how many are
 * to be sent. They last as long as the window. The step's `removed` gains any that are now empty.
 * `held` lists in order the etags of the chunks that need no mesh. */
size_t loader_take(Loader *loader, size_t room, const Buffer *held,
                   EncodedChunk chunks[WINDOW_CHUNKS]);

bool loader_has_taken_window(const Loader *loader);
bool loader_has_taken_step(const Loader *loader);

/* Moves on from a window that was taken. */
void loader_next_window(Loader *loader);

/* Requires that its jobs are back. The plan makes up for a step that was not taken whole. */
void loader_end_step(Loader *loader);

/* Makes its jobs come back soon. The loader is of no use afterwards. */
void loader_cancel(Loader *loader);

/* For qsort(), to put etags in the order that loader_take() needs. */
int etag_compare(const void *a, const void *b);
