/* Chunks that one thread's queries met lately, held so that the next need not look them up.
 * All zeros is empty. It serves one snapshot. */
#pragma once

#include "engine/chunk/chunks.h"

enum {
    MEMO_SLOTS = 64
};

typedef struct ChunkMemo {
    uint64_t filled; /* a bit a slot */
    ChunkKey keys[MEMO_SLOTS];
    const CacheItem *items[MEMO_SLOTS];
} ChunkMemo;

/* The primary mesh's item lasts until the next call. */
Outcome memo_get(ChunkMemo *memo, const Reader *reader, ChunkKey key, const CacheItem **found,
                 Error *error);
void memo_release(ChunkMemo *memo);

/* What a query works with during one turn on one thread. */
typedef struct QueryContext {
    const Reader *reader;
    ChunkMemo *memo;
    int64_t deadline; /* it yields once clock_now() passes this */
    Error *error;
} QueryContext;

/* How many chunks with triangles one ray or sweep may visit. A chunk that has none, but lies too
 * near the surface for bounds to tell, counts an eighth. */
static inline int64_t ray_chunk_limit(double cell_size)
{
    /* Enough to graze the ground for 10 km, at up to √3 chunks in each chunk's length. */
    return MAX(4096, (int64_t)(2 * 10000 / (cell_size * CHUNK_CELLS)));
}

enum {
    CHUNK_WORK = 1024, /* in steps of a march */
    EMPTY_CHUNK_WORK = CHUNK_WORK / 8,
};

/* For a query that has run out of work, `metres` along its way. */
Outcome work_exhausted(const QueryContext *context, double metres);
