/* A BrickSet holds the bricks that one job needs, from the cache or else from the store.
 *
 * A worker never reads the store: it hands its set to the pager, and its job is parked. The set
 * holds each brick until it is cleared, so a job makes progress however small the cache is. A set
 * belongs to its job, except while the pager has it. A zeroed set is empty. */
#pragma once

#include "engine/cache/cache.h"
#include "engine/ground/meshing.h"
#include "engine/ground/snapshot.h"

typedef struct BrickSet {
    Buffer bricks; /* of PlacedBrick, whose `brick` is NULL until it is loaded */
    Buffer items;  /* of the CacheItem pointers that hold the bricks */
    size_t missing;

    uint64_t revision; /* of the snapshot that needs the bricks */
    Waiter *waiter;
    struct BrickSet *next; /* links the pager's queue */
    Error error;           /* why the pager could not load a brick */
} BrickSet;

/* Adds the bricks that meet a grid, and holds those that are cached. Returns false when out of
 * memory. */
bool brickset_require(BrickSet *set, Cache *cache, const Snapshot *snapshot, Grid grid);

/* Loads the missing bricks, or sets the set's error. Returns how many were read from the store. It
 * runs on the pager's thread. */
size_t brickset_load(BrickSet *set, Cache *cache, BrickCodec *codec, Store *store);

void brickset_clear(BrickSet *set);

CacheKey brick_key(BrickVersion version);

/* Gives a brick to the cache. Returns its item, which the caller holds, or NULL when out of
 * memory. */
const CacheItem *bricks_put(Cache *cache, BrickVersion version, Brick *brick);

/* Reads a brick from the store into the cache. Returns its item, which the caller holds, or NULL on
 * failure. */
const CacheItem *bricks_fetch(Cache *cache, BrickCodec *codec, Store *store, BrickVersion version,
                              Error *error);
