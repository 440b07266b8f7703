#include "engine/chunk/occupancy.h"

#include <sys/mman.h>

OccupancyTable *occupancy_table_create(void)
{
    /* mmap() gives pages that are aligned, zeroed, and resident only once they are used. */
    void *pages = mmap(NULL, sizeof(OccupancyTable), PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return pages == MAP_FAILED ? NULL : pages;
}

void occupancy_table_destroy(OccupancyTable *occupancies)
{
    if (occupancies)
        munmap(occupancies, sizeof *occupancies);
}

/* A writer that finds the slot locked gives up, since the table is only a cache. */
static bool lock(OccupancySlot *slot, unsigned sequence)
{
    return sequence % 2 == 0 &&
           atomic_compare_exchange_strong(&slot->sequence, &sequence, sequence + 1);
}

void occupancy_table_put(OccupancyTable *occupancies, const Snapshot *snapshot, ChunkKey key,
                         const CacheItem *item)
{
    const Mesh *mesh = item->value;
    const Occupancy occupancy = occupancy_of(mesh);
    const uint64_t stamp = snapshot_stamp(snapshot, key);
    OccupancySlot *slot = occupancy_slot(occupancies, key);
    const unsigned sequence = slot->sequence;
    if (!lock(slot, sequence))
        return;
    atomic_store_explicit(&slot->surface, occupancy.surface, memory_order_release);
    atomic_store_explicit(&slot->solid, occupancy.solid, memory_order_release);
    atomic_store_explicit(&slot->name, occupancy_name(key), memory_order_release);
    atomic_store_explicit(&slot->stamp, stamp, memory_order_release);
    atomic_store_explicit(&slot->last, snapshot->revision, memory_order_release);
    atomic_store_explicit(&slot->mesh, mesh, memory_order_release);
    for (int y = 0; mesh->index && y < CHUNK_CLUSTERS; y++)
        atomic_store_explicit(&slot->clusters[y], mesh->index->clusters[y], memory_order_release);
    cache_point(&slot->item, item);
    atomic_store_explicit(&slot->sequence, sequence + 2, memory_order_release);
}

bool occupancy_renew(OccupancySlot *slot, const Snapshot *snapshot, ChunkKey key)
{
    const unsigned sequence = slot->sequence;
    if (slot->name != occupancy_name(key) || slot->last >= snapshot->revision ||
        slot->stamp != snapshot_stamp(snapshot, key) || !lock(slot, sequence))
        return false;
    atomic_store_explicit(&slot->last, snapshot->revision, memory_order_release);
    atomic_store_explicit(&slot->sequence, sequence + 2, memory_order_release);
    return true;
}
