#include "engine/chunk/occupancy.h"

#include <sys/mman.h>

Occupancy occupancy_of(const CacheItem *item)
{
    const Mesh *mesh = item->value;
    const CellIndex *index = mesh->index;
    return index ? (Occupancy){index->surface_layers, index->solid_layers, item, mesh}
                 : (Occupancy){0, mesh->solid ? UINT32_MAX : 0, item, mesh};
}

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

void occupancy_table_put(OccupancyTable *occupancies, const Snapshot *snapshot, ChunkKey key,
                         Occupancy occupancy)
{
    const uint64_t stamp = snapshot_stamp(snapshot, key);
    OccupancySlot *slot = occupancy_slot(occupancies, key);
    unsigned sequence = slot->sequence;
    if (sequence % 2 || !atomic_compare_exchange_strong(&slot->sequence, &sequence, sequence + 1))
        return;
    atomic_store_explicit(&slot->surface, occupancy.surface, memory_order_release);
    atomic_store_explicit(&slot->solid, occupancy.solid, memory_order_release);
    atomic_store_explicit(&slot->name, occupancy_name(key), memory_order_release);
    atomic_store_explicit(&slot->stamp, stamp, memory_order_release);
    atomic_store_explicit(&slot->last, snapshot->revision, memory_order_release);
    atomic_store_explicit(&slot->item, occupancy.item, memory_order_release);
    atomic_store_explicit(&slot->mesh, occupancy.mesh, memory_order_release);
    atomic_store_explicit(&slot->sequence, sequence + 2, memory_order_release);
}
