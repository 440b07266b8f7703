/* Rays against the primary triangles of one level.
 *
 * A trace belongs to one thread at a time. It can stop between chunks and go on later, on any
 * thread. Terrain that is not cached is made; it is never passed through. */
#pragma once

#include "base/buffer.h"
#include "cache/chunks.h"
#include "query/triangles.h"

typedef enum RayMode {
    RAY_FIRST,
    RAY_ANY,
    RAY_SPANS
} RayMode;

/* In metres. */
typedef struct Ray {
    Vec3 origin;
    Vec3 direction; /* of unit length */
    Range t;
} Ray;

typedef struct RayHit {
    double t;
    Vec3 position;
    Vec3 normal;
    uint8_t material;
    bool entering;
} RayHit;

typedef struct RayResult {
    bool inside;
    bool has_hit;
    RayHit hit;
    Buffer spans; /* of Range; only in RAY_SPANS */
} RayResult;

enum {
    TRACE_SCALES = 7, /* chunks, and blocks of 8, 64 and so on chunks a side */
    MEMO_SLOTS = 64,
};

typedef struct Trace {
    RayResult result;

    Ray ray;
    RayMode mode;
    int lod;
    double cell_size; /* of that level */
    Line line;
    double line_start; /* the ray's t at the line's origin, in cells */

    Walker walkers[TRACE_SCALES];
    int scale, top_scale;
    int64_t work_left;

    bool started, finished;
    int winding;
    bool has_pending, pending_is_start;
    Crossing pending; /* held back, in case the next crossing undoes it */
    double span_start;
} Trace;

/* Chunks that one thread's rays met lately, held so that the next ray need not look them up.
 * All zeros is empty. It serves one snapshot. */
typedef struct ChunkMemo {
    ChunkKey keys[MEMO_SLOTS];
    const CacheItem *items[MEMO_SLOTS];
} ChunkMemo;

void memo_release(ChunkMemo *memo);

/* How many chunks with triangles one ray may visit. A chunk that has none, but lies too near the
 * surface for bounds to tell, counts an eighth. */
int64_t ray_chunk_limit(double cell_size);

/* A trace starts as all zeros. It may be begun again, and is freed once. */
void trace_begin(Trace *trace, Ray ray, RayMode mode, int lod, double cell_size);
void trace_free(Trace *trace);

/* Yields once clock_now() passes the deadline. Passing the work limit fails with too_large. */
Outcome trace_run(Trace *trace, const Reader *reader, ChunkMemo *memo, int64_t deadline,
                  Error *error);
