/* A chunk's occupancy says which of its layers of cells have triangles, and what fills the others.
 * The table keeps the occupancies of primary meshes that rays met lately, so a ray passes over most
 * chunks without looking up their meshes, even if those have been evicted.
 *
 * The World owns one table of fixed size. Any thread may use it, and none ever waits. */
#pragma once

#include "core/mesh.h"
#include "engine/cache/cache.h"
#include "engine/ground/snapshot.h"

/* Each word has a bit for each layer of cells. */
typedef struct Occupancy {
    uint32_t surface; /* the layer has triangles */
    uint32_t solid;   /* a layer with no triangles is solid */

    /* These addresses may have been freed, so they are only for prefetching and comparing. */
    const CacheItem *item;
    const Mesh *mesh;
} Occupancy;

/* The item must hold a primary mesh. */
Occupancy occupancy_of(const CacheItem *item);

enum {
    OCCUPANCY_SLOTS = 1 << 16
};

/* A sequence lock guards each slot. */
typedef struct OccupancySlot {
    _Alignas(64) atomic_uint sequence; /* 0 until the first write, and odd during a write */
    _Atomic uint32_t surface, solid;
    _Atomic uint64_t name;
    /* the first and last revisions at which it is known to be valid */
    _Atomic uint64_t stamp, last;
    _Atomic(const CacheItem *) item;
    _Atomic(const Mesh *) mesh;
} OccupancySlot;

typedef struct OccupancyTable {
    OccupancySlot slots[OCCUPANCY_SLOTS];
} OccupancyTable;

/* Creating returns NULL when out of memory. Destroying accepts NULL. */
OccupancyTable *occupancy_table_create(void);
void occupancy_table_destroy(OccupancyTable *occupancies);

void occupancy_table_put(OccupancyTable *occupancies, const Snapshot *snapshot, ChunkKey key,
                         Occupancy occupancy);

static inline uint64_t occupancy_name(ChunkKey key)
{
    _Static_assert(WORLD_CELLS / CHUNK_CELLS <= 1 << 19, "a coordinate takes 20 bits");
    const uint64_t mask = (1 << 20) - 1;
    return ((uint64_t)key.at[0] & mask) | ((uint64_t)key.at[1] & mask) << 20 |
           ((uint64_t)key.at[2] & mask) << 40 | (uint64_t)key.lod << 60;
}

/* The table is direct-mapped: a box of 128 by 4 by 128 chunks has no collisions, and neighbours
 * share a page. */
static inline OccupancySlot *occupancy_slot(OccupancyTable *occupancies, ChunkKey key)
{
    uint32_t x = (uint32_t)(key.at[0] + key.lod * 40);
    uint32_t y = (uint32_t)key.at[1];
    uint32_t z = (uint32_t)key.at[2] + (y & ~3U) * 12;
    return &occupancies
                ->slots[(x & 3) | (z & 3) << 2 | (y & 3) << 4 | (x & 124) << 4 | (z & 124) << 9];
}

static inline bool occupancy_table_find(OccupancyTable *occupancies, const Snapshot *snapshot,
                                        ChunkKey key, Occupancy *occupancy)
{
    OccupancySlot *slot = occupancy_slot(occupancies, key);
    const unsigned sequence = slot->sequence;
    const uint64_t name = slot->name;
    const uint64_t stamp = slot->stamp;
    const uint64_t last = slot->last;
    *occupancy = (Occupancy){slot->surface, slot->solid, slot->item, slot->mesh};
    if (name != occupancy_name(key) || slot->sequence != sequence || sequence % 2 || sequence == 0)
        return false;
    if (snapshot->revision >= stamp && snapshot->revision <= last)
        return true;
    if (snapshot_stamp(snapshot, key) != stamp)
        return false;
    occupancy_table_put(occupancies, snapshot, key, *occupancy);
    return true;
}
