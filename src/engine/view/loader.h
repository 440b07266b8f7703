/* Plans one step of a view on a worker, and loads the step's chunks there.
 *
 * Each load takes only as many bytes as can be sent at once, and they are released as soon as they
 * have been taken. So a view that has to wait for its viewer holds no chunks.
 *
 * A loader belongs to the thread that owns the world, except that during a load its plan and its
 * step belong to its jobs. */
#pragma once

#include "engine/chunk/chunks.h"
#include "engine/jobs/pool.h"
#include "engine/view/mirror.h"
#include "engine/view/plan.h"
#include "engine/view/survey.h"

enum {
    LOAD_CHUNKS = 128 /* the most that one load takes */
};

/* What a step is to reach. plan_step() explains the first four. */
typedef struct StepGoal {
    Viewpoint viewpoint;
    const Snapshot *snapshot; /* held; NULL between steps */
    Extent edited;
    Budget budget;
    Format format;
} StepGoal;

typedef struct Loader Loader;

/* The caller sets the first five fields, and leaves the rest all zeros. */
struct Loader {
    Plan *plan; /* owned */
    Pool *pool;
    int workers;
    Chunks *chunks;

    /* The jobs of a load are back. The owner may take its chunks, now or later, and must then call
     * loader_end_load(). */
    void (*loaded)(Loader *loader);

    StepGoal goal;
    Step step;
    Survey survey;
    Mirror mirror; /* only in the lattice format */
    bool is_planned;
    size_t taken;      /* how many of the step's wanted chunks have been; they stand first */
    struct Load *load; /* the one under way, or NULL */
};

/* Makes it load contours and patches, for the lattice format. Call it before the first step. */
void loader_use_contours(Loader *loader);

/* Requires that it is not busy. */
void loader_free(Loader *loader);

/* Requires that it is between steps. A step that changes nothing is taken at once. */
void loader_begin_step(Loader *loader, StepGoal goal);

/* Plans the step if that is still to do, and loads chunks until they pass `room` bytes. Requires a
 * step that is not taken. False when out of memory. */
bool loader_load(Loader *loader, JobQueue *queue, size_t room);

/* Whether the workers have any job of its load. */
bool loader_is_busy(const Loader *loader);

/* The first error of the load's jobs, or NULL. Requires that they are back. */
const Error *loader_error(const Loader *loader);

/* Makes the load under way end soon, with an error. */
void loader_cancel(Loader *loader);

/* Takes the loaded chunks, and returns how many of them are to be sent. They last until the load is
 * ended. The step's `removed` gains any that are now empty. `held` lists in order the etags of the
 * chunks that need no mesh. */
size_t loader_take(Loader *loader, const Buffer *held, EncodedChunk chunks[LOAD_CHUNKS]);

/* The same in the lattice format, where the contours are to be shown in the mirror. */
size_t loader_take_contours(Loader *loader, const Buffer *held,
                            LoadedContour contours[LOAD_CHUNKS]);
void loader_end_load(Loader *loader);

bool loader_has_taken_step(const Loader *loader);

/* Requires that no load is under way. The plan makes up for a step that was not taken whole. */
void loader_end_step(Loader *loader);

/* The memory of its plan, its step and its mirror. Requires that no load is under way. */
size_t loader_bytes(const Loader *loader);

/* For qsort(), to put etags in the order that loader_take() needs. */
int etag_compare(const void *a, const void *b);
