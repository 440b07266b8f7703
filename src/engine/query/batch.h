/* Traces many rays on the mesh, several at a time. They take turns, so that each one's memory
 * arrives while the others run. The results are those of trace_run().
 *
 * The caller owns a batch, and uses it on one thread at a time. A batch starts zeroed, may be begun
 * many times, and is freed once. */
#pragma once

#include "engine/query/ray.h"

enum {
    BATCH_RAYS = 256,
    BATCH_TRACES = 16,
};

typedef struct RayBatch {
    /* These are valid once the batch is done. A ray that has failed must be traced alone, which
     * gives its error. */
    RayResult results[BATCH_RAYS];
    bool has_failed[BATCH_RAYS];

    const Ray *rays; /* borrowed */
    int count, begun;
    RayOptions options;
    double cell_size;

    int turn, running;
    uint8_t order[BATCH_TRACES]; /* the running traces come first */
    int ray_of[BATCH_TRACES];
    Trace traces[BATCH_TRACES];
} RayBatch;

/* A trace's spans would not outlast its next ray, and the field has no memory to wait for. */
static inline bool ray_batch_suits(RayOptions options)
{
    return options.surface == SURFACE_MESH && options.mode != RAY_SPANS;
}

/* Requires options that suit, and at most BATCH_RAYS rays, in metres. */
void ray_batch_begin(RayBatch *batch, const Ray *rays, size_t count, RayOptions options,
                     double cell_size);

/* Never fails. */
Outcome ray_batch_run(RayBatch *batch, const QueryContext *context);

void ray_batch_free(RayBatch *batch);

/* The memory that it holds besides its own struct. */
size_t ray_batch_bytes(const RayBatch *batch);
