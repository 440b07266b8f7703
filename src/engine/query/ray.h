/* Traces rays against the terrain and a request's shapes.
 *
 * The caller owns a Trace, and uses it on one thread at a time. A trace can stop between chunks and
 * resume later, on any thread. Terrain that is not cached is made, never skipped. */
#pragma once

#include "engine/query/chunk_walk.h"
#include "engine/query/intervals.h"
#include "engine/query/memo.h"
#include "engine/query/shape_set.h"
#include "engine/query/walker.h"
#include "wire/protocol.gen.h"

typedef struct RayOptions {
    RayMode mode;
    Surface surface;
    int lod;                   /* used only with SURFACE_MESH */
    const ShapeSet *shape_set; /* borrowed; may be NULL */
} RayOptions;

/* A hit's lengths are in metres. */
typedef struct RayHit {
    double t;
    Vec3 position;
    Vec3 normal;
    uint8_t material;
    bool entering;
    int shape; /* its index among the request's shapes, or -1 for the terrain */
} RayHit;

typedef struct RayResult {
    bool inside;
    bool has_hit;
    RayHit hit;
    const Range *spans; /* the trace owns them; only in RAY_SPANS */
    size_t span_count;
} RayResult;

enum {
    TRACE_SCALES = 7 /* chunks, and cubes of 8, 64 and so on chunks a side */
};

/* The walk through the terrain along one interval. Its ray is in cells of level `lod`. */
typedef struct Walk {
    Interval interval;
    bool on_field;
    int lod;
    LatticeRay ray;
    double ray_start;
    int scale, top_scale;
    bool started, done;

    /* These are used only on the mesh. */
    int winding; /* how many times solid covers the current point */
    ChunkWalk in_chunk;

    Walker walkers[TRACE_SCALES];
} Walk;

typedef struct Trace {
    RayResult result; /* valid once the trace is done */

    Ray metres, ray; /* the same ray, in metres and in level-0 cells */
    double cell_size;
    RayOptions options;
    HitCollector collector;
    int64_t work_left;

    bool takes_turns;
    bool is_paused;

    bool is_cut;
    Buffer request_shapes; /* the request's shapes that are near the ray */
    Intervals intervals;
    size_t next_interval;
    Walk walk;

    Buffer field_shapes;
    Intervals field_intervals;
} Trace;

/* Starts a ray, given in metres. A trace starts zeroed, may be begun many times, and is freed
 * once. */
void trace_begin(Trace *trace, Ray ray, RayOptions options, double cell_size);
void trace_free(Trace *trace);

/* The memory that it holds besides its own struct. */
size_t trace_bytes(const Trace *trace);

/* Runs until the trace ends, yields or is parked. Passing the work limit fails with `too_large`. */
Outcome trace_run(Trace *trace, const QueryContext *context);

/* Like trace_run(), but it also returns OUTCOME_DONE, with `is_paused` set, whenever it has asked
 * the processor for memory that it would have to wait for. */
Outcome trace_take_turn(Trace *trace, const QueryContext *context);
