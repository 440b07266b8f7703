/* The bricks that one job needs, from the cache or else from the store.
 *
 * A worker never reads the store: it hands its set to the pager and is parked. The set holds each
 * brick from then until it is cleared, so a job makes progress however small the cache is.
 * A set belongs to its job, except while the pager has it. All zeros is empty. */
#pragma once

#include "engine/cache/cache.h"
#include "engine/ground/meshing.h"
#include "engine/ground/snapshot.h"

typedef struct BrickSet {
    Buffer bricks; /* of PlacedBrick, whose `brick` is NULL until it is loaded */
    Buffer items;  /* of the CacheItem pointers that hold them */
    size_t missing;

    uint64_t revision; /* of the snapshot that wants them */
    Waiter *waiter;
    struct BrickSet *next; /* the pager's */
    Error error;           /* why the pager could not load one */
} BrickSet;

/* Adds the bricks that meet a grid, and takes those that are cached. False when out of memory. */
bool brickset_require(BrickSet *set, Cache *cache, const Snapshot *snapshot, Grid grid);

/* On the pager's thread: loads the rest, or sets the error. Returns how many it read. */
size_t brickset_load(BrickSet *set, Cache *cache, BrickCodec *codec, Store *store);

void brickset_clear(BrickSet *set);

CacheKey brick_key(BrickVersion version);

/* Takes the brick, and returns it held; NULL when out of memory. */
const CacheItem *bricks_put(Cache *cache, BrickVersion version, Brick *brick);

/* Reads a brick from the store into the cache, and returns it held; NULL on failure. */
const CacheItem *bricks_fetch(Cache *cache, BrickCodec *codec, Store *store, BrickVersion version,
                              Error *error);
