/* A chunk's occupancy says which of its layers of cells have triangles, and what fills the others.
 * The table keeps the occupancies of primary meshes that rays met lately, so a ray passes over most
 * chunks without looking up their meshes, even if those have been evicted.
 *
 * The World owns one table of fixed size. Any thread may use it, and none ever waits. */
#pragma once

#include "core/mesh.h"
#include "engine/cache/cache.h"
#include "engine/ground/snapshot.h"

typedef struct Occupancy {
    /* Each has a bit for each layer of cells. */
    uint32_t surface; /* the layer has triangles */
    uint32_t solid;   /* a layer with no triangles is solid */

    uint64_t stamp;    /* of the mesh */
    unsigned sequence; /* of its slot, when this was read */
} Occupancy;

/* Requires a primary mesh. */
static inline Occupancy occupancy_of(const Mesh *mesh)
{
    const CellIndex *index = mesh->index;
    return (Occupancy){.surface = index ? index->surface_layers : 0,
                       .solid = index ? index->solid_layers : -(uint32_t)mesh->solid};
}

enum {
    OCCUPANCY_SLOTS = 1 << 16
};

/* A sequence lock guards each slot. */
typedef struct OccupancySlot {
    _Alignas(64) atomic_uint sequence; /* odd during a write */
    _Atomic uint32_t surface, solid;
    _Atomic uint64_t name;
    /* the first and last revisions at which it is known to be valid */
    _Atomic uint64_t stamp, last;
    _Atomic(const Mesh *) mesh; /* it may have been freed, so it is only for prefetching */
    WeakItem item;              /* which the lock does not guard */
    _Alignas(64) _Atomic uint64_t clusters[CHUNK_CLUSTERS]; /* as in a CellIndex */
} OccupancySlot;

typedef struct OccupancyTable {
    OccupancySlot slots[OCCUPANCY_SLOTS];
} OccupancyTable;

/* Creating returns NULL when out of memory. Destroying accepts NULL. */
OccupancyTable *occupancy_table_create(void);
void occupancy_table_destroy(OccupancyTable *occupancies);

/* The caller holds the item, which is the chunk's primary mesh in this snapshot. */
void occupancy_table_put(OccupancyTable *occupancies, const Snapshot *snapshot, ChunkKey key,
                         const CacheItem *item);

/* If the slot holds this chunk from an earlier revision, and no edit has changed it since, this
 * notes that and returns true. */
bool occupancy_renew(OccupancySlot *slot, const Snapshot *snapshot, ChunkKey key);

/* Each chunk has a name of its own, and none is 0. */
static inline uint64_t occupancy_name(ChunkKey key)
{
    const uint64_t base = 2 * WORLD_CELLS / CHUNK_CELLS + 3;
    const uint64_t name = ((uint64_t)key.lod + 1) * base + (uint64_t)key.at[2];
    return (name * base + (uint64_t)key.at[1]) * base + (uint64_t)key.at[0];
}

/* The table is direct-mapped. A box of 128 by 4 by 90 chunks has no collisions, and the strides are
 * odd so that the processor's cache has few. */
static inline OccupancySlot *occupancy_slot(OccupancyTable *occupancies, ChunkKey key)
{
    const uint32_t index = (uint32_t)key.at[0] + (uint32_t)key.at[2] * 131 +
                           (uint32_t)key.at[1] * 17903 + (uint32_t)key.lod * 5323;
    return &occupancies->slots[index % OCCUPANCY_SLOTS];
}

/* Returns whether the slot holds this chunk, and is known to be right at the revision. */
static inline bool occupancy_read(OccupancySlot *slot, uint64_t revision, ChunkKey key,
                                  Occupancy *occupancy)
{
    const unsigned sequence = slot->sequence & ~1U;
    if (slot->name != occupancy_name(key) || revision > slot->last)
        return false;
    *occupancy = (Occupancy){slot->surface, slot->solid, slot->stamp, sequence};
    return revision >= occupancy->stamp && slot->sequence == sequence;
}

/* Whether the slot still holds an occupancy that was read from it. */
static inline bool occupancy_is_unchanged(OccupancySlot *slot, Occupancy occupancy)
{
    return slot->sequence == occupancy.sequence;
}
