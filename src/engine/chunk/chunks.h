/* Gets a chunk's mesh by key and mask: from the cache, or by making it and caching it. The World
 * owns one Chunks, which all threads share. Each job has a Reader of its own. */
#pragma once

#include "engine/cache/bricks.h"
#include "engine/chunk/occupancy.h"
#include "formats/formats.h"

typedef struct Chunks {
    Cache *cache;
    OccupancyTable *occupancies;
    Simd simd;
    EncodeSettings encode_settings;
    int transition_width; /* in position units */

    /* Starts loading a set's missing bricks. The set's waiter is woken when that is done. */
    void (*page_in)(void *pager, BrickSet *set);
    void *pager;

    atomic_uint_fast64_t primaries_made;
    atomic_uint_fast64_t secondaries_made;
    atomic_uint_fast64_t encodings_made;
} Chunks;

/* What one job needs to read one revision. A Reader borrows everything. The job keeps its waiter
 * and its bricks while it is parked, and clears the bricks when it ends. */
typedef struct Reader {
    Chunks *chunks;
    const Snapshot *snapshot;
    Scratch *scratch; /* NULL on a thread that must not mesh; a miss is then OUTCOME_YIELDED */
    Waiter *waiter;
    BrickSet *bricks;
} Reader;

/* On OUTCOME_DONE the caller holds `item`, whose value is a Mesh and whose digest is the etag. */
Outcome chunks_get(const Reader *reader, ChunkKey key, unsigned mask, const CacheItem **item,
                   Error *error);

/* Like chunks_get(), in any format. In every format but packed, the value is an Encoding. */
Outcome chunks_get_as(const Reader *reader, ChunkKey key, unsigned mask, Format format,
                      const CacheItem **item, Error *error);

/* Parks the job until the reader's bricks are loaded. `required` is what brickset_require()
 * returned. */
Outcome reader_await_bricks(const Reader *reader, bool required, Error *error);

/* Returns the field with the bricks that the reader has loaded. */
Ground reader_ground(const Reader *reader);
