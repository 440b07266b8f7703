/* A memo holds the chunks that one thread's queries met lately, so that the next query need not
 * look them up in the cache. It serves one snapshot, and belongs to one thread. A zeroed memo is
 * empty. */
#pragma once

#include "engine/chunk/chunks.h"

enum {
    MEMO_SLOTS = 64
};

typedef struct ChunkMemo {
    uint64_t filled; /* one bit for each slot */
    ChunkKey keys[MEMO_SLOTS];
    const CacheItem *items[MEMO_SLOTS];
} ChunkMemo;

/* Finds a chunk's primary mesh. The memo holds the item, which lasts until the next call. */
Outcome memo_get(ChunkMemo *memo, const Reader *reader, ChunkKey key, const CacheItem **found,
                 Error *error);
void memo_release(ChunkMemo *memo);

/* What a query borrows during one time slice on one thread. */
typedef struct QueryContext {
    const Reader *reader;
    ChunkMemo *memo;
    int64_t deadline; /* the query yields once clock_now() passes this */
    Error *error;
} QueryContext;

/* Returns how many chunks with triangles one ray or sweep may visit. A chunk with no triangles that
 * lies too near the surface for bounds to rule it out counts as an eighth. */
static inline int64_t ray_chunk_limit(double cell_size)
{
    /* This is enough to graze the ground for 10 km, at up to √3 chunks in each chunk's length. */
    return MAX(4096, (int64_t)(2 * 10000 / (cell_size * CHUNK_CELLS)));
}

enum {
    CHUNK_WORK = 1024, /* in steps of a march */
    EMPTY_CHUNK_WORK = CHUNK_WORK / 8,
};

/* Fails a query that reached its work limit after going `metres`. */
Outcome work_exhausted(const QueryContext *context, double metres);
