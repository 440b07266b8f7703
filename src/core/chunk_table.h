/* A hash table of entries of one size, each of which starts with its ChunkKey. It owns the entries,
 * which move when one is added or removed. It belongs to one thread at a time. */
#pragma once

#include <stddef.h>

#include "core/key.h"

/* Set `entry_size`, and leave the rest zero. The entries lie end to end, so they can be visited by
 * index; removing one moves only the last, into its place. */
typedef struct ChunkTable {
    size_t entry_size;
    size_t count;
    void *entries;
    uint32_t *slots; /* 1 + an entry's index, or 0 */
    size_t capacity; /* of entries; there are twice as many slots */
} ChunkTable;

void chunk_table_free(ChunkTable *table);

static inline void *chunk_table_at(const ChunkTable *table, size_t index)
{
    return (char *)table->entries + index * table->entry_size;
}

/* Returns NULL if there is none. */
void *chunk_table_find(const ChunkTable *table, ChunkKey key);

/* Finds the entry, or adds one that is zero after its key. Returns NULL when out of memory. */
void *chunk_table_get(ChunkTable *table, ChunkKey key);

void chunk_table_remove(ChunkTable *table, void *entry);
