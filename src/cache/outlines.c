#include "cache/outlines.h"

#include <sys/mman.h>

Outline outline_of(const CacheItem *item)
{
    const Mesh *mesh = item->value;
    const CellIndex *index = mesh->index;
    return index ? (Outline){index->surface_layers, index->solid_layers, item, mesh}
                 : (Outline){0, mesh->solid ? UINT32_MAX : 0, item, mesh};
}

Outlines *outlines_create(void)
{
    /* Aligned, zeroed, and resident only where rays have been. */
    void *pages =
        mmap(NULL, sizeof(Outlines), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return pages == MAP_FAILED ? NULL : pages;
}

void outlines_destroy(Outlines *outlines)
{
    if (outlines)
        munmap(outlines, sizeof *outlines);
}

void outlines_put(Outlines *outlines, const Snapshot *snapshot, ChunkKey key, Outline outline)
{
    const uint64_t stamp = snapshot_stamp(snapshot, key);
    OutlineSlot *slot = outline_slot(outlines, key);
    unsigned sequence = slot->sequence;
    if (sequence % 2 || !atomic_compare_exchange_strong(&slot->sequence, &sequence, sequence + 1))
        return;
    atomic_store_explicit(&slot->surface, outline.surface, memory_order_release);
    atomic_store_explicit(&slot->solid, outline.solid, memory_order_release);
    atomic_store_explicit(&slot->name, outline_name(key), memory_order_release);
    atomic_store_explicit(&slot->stamp, stamp, memory_order_release);
    atomic_store_explicit(&slot->last, snapshot->revision, memory_order_release);
    atomic_store_explicit(&slot->item, outline.item, memory_order_release);
    atomic_store_explicit(&slot->mesh, outline.mesh, memory_order_release);
    atomic_store_explicit(&slot->sequence, sequence + 2, memory_order_release);
}
