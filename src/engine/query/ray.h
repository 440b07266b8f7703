/* Rays against the terrain and a request's shapes.
 *
 * A trace belongs to one thread at a time. It can stop between chunks and go on later, on any
 * thread. Terrain that is not cached is made; it is never passed through. */
#pragma once

#include "engine/query/intervals.h"
#include "engine/query/memo.h"
#include "engine/query/shape_set.h"
#include "engine/query/walker.h"

typedef enum Surface {
    SURFACE_MESH,  /* the primary triangles of one level */
    SURFACE_FIELD, /* the true surface */
} Surface;

typedef struct RayOptions {
    RayMode mode;
    Surface surface;
    int lod;                   /* for the mesh */
    const ShapeSet *shape_set; /* borrowed; may be NULL */
} RayOptions;

/* In metres. */
typedef struct RayHit {
    double t;
    Vec3 position;
    Vec3 normal;
    uint8_t material;
    bool entering;
    int shape; /* its place among the solids, or −1 for the terrain */
} RayHit;

typedef struct RayResult {
    bool inside;
    bool has_hit;
    RayHit hit;
    const Range *spans; /* the trace's; only in RAY_SPANS */
    size_t span_count;
} RayResult;

enum {
    TRACE_SCALES = 7 /* chunks, and blocks of 8, 64 and so on chunks a side */
};

/* The walk through the terrain along one stretch. Its line is in cells of level `lod`. */
typedef struct Walk {
    Interval interval;
    bool on_field;
    int lod;
    LatticeRay ray;
    double ray_start;
    Walker walkers[TRACE_SCALES];
    int scale, top_scale;
    bool started, done;
    int winding; /* on the mesh */
} Walk;

typedef struct Trace {
    RayResult result; /* once it is done */

    Ray metres, ray; /* the second in level-0 cells */
    double cell_size;
    RayOptions options;
    HitCollector collector;
    int64_t work_left;

    bool is_cut;
    Buffer request_shapes; /* those near the ray */
    Intervals intervals;
    size_t next_interval;
    Walk walk;

    Buffer field_shapes;
    Intervals field_intervals;
} Trace;

/* A trace starts as all zeros. It may be begun again, and is freed once. The ray is in metres. */
void trace_begin(Trace *trace, Ray ray, RayOptions options, double cell_size);
void trace_free(Trace *trace);

/* Passing the work limit fails with too_large. */
Outcome trace_run(Trace *trace, const QueryContext *context);
