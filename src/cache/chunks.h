/* Meshes by key and mask: from the cache, or made and put there. */
#pragma once

#include <stdatomic.h>

#include "cache/cache.h"
#include "world/blocks.h"

/* Shared by all threads. */
typedef struct Chunks {
    Cache *cache;
    int transition_width; /* in position units */
    atomic_uint_fast64_t primaries_made;
    atomic_uint_fast64_t secondaries_made;
} Chunks;

/* One thread's means of reading the world. It borrows everything. */
typedef struct Reader {
    Chunks *chunks;
    const Field *field;
    Workshop *workshop; /* NULL where nothing may be made: a miss is then OUTCOME_YIELDED */
    Waiter *waiter;
} Reader;

/* On OUTCOME_DONE the caller holds `item`. Its value is a Mesh, and its digest the etag. */
Outcome chunks_get(const Reader *reader, ChunkKey key, unsigned mask, const CacheItem **item,
                   Error *error);
