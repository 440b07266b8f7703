/* Meshes by key and mask: from the cache, or made and put there. */
#pragma once

#include "engine/cache/bricks.h"
#include "engine/chunk/occupancy.h"
#include "formats/formats.h"

/* Shared by all threads. */
typedef struct Chunks {
    Cache *cache;
    OccupancyTable *occupancies;
    Simd simd;
    EncodeSettings encode_settings;
    int transition_width; /* in position units */

    /* Has the set's missing bricks loaded, and then wakes its waiter. */
    void (*page_in)(void *pager, BrickSet *set);
    void *pager;

    atomic_uint_fast64_t primaries_made;
    atomic_uint_fast64_t secondaries_made;
    atomic_uint_fast64_t encodings_made;
} Chunks;

/* One job's means of reading one revision. It borrows everything. The job keeps its waiter and its
 * bricks while it is parked, and clears the bricks when it ends. */
typedef struct Reader {
    Chunks *chunks;
    const Snapshot *snapshot;
    Scratch *scratch; /* NULL where nothing may be made: a miss is then OUTCOME_YIELDED */
    Waiter *waiter;
    BrickSet *bricks;
} Reader;

/* On OUTCOME_DONE the caller holds `item`. Its value is a Mesh, and its digest the etag. */
Outcome chunks_get(const Reader *reader, ChunkKey key, unsigned mask, const CacheItem **item,
                   Error *error);

/* Likewise, in any format. In all but packed, the value is an Encoding. */
Outcome chunks_get_as(const Reader *reader, ChunkKey key, unsigned mask, Format format,
                      const CacheItem **item, Error *error);

/* After brickset_require(), whose result is `required`: sees that the reader's bricks are loaded.
 */
Outcome reader_await_bricks(const Reader *reader, bool required, Error *error);

/* The field, and the bricks that the reader has. */
Ground reader_ground(const Reader *reader);
