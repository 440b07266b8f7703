/* Open addressing with linear probing, over a dense array of entries. */
#include "core/chunk_table.h"

#include <stdlib.h>
#include <string.h>

enum {
    FIRST_CAPACITY = 16
};

static const ChunkKey *key_in(const ChunkTable *table, uint32_t slot)
{
    return chunk_table_at(table, slot - 1);
}

static size_t slot_mask(const ChunkTable *table)
{
    return 2 * table->capacity - 1;
}

static size_t home_of(const ChunkTable *table, const ChunkKey *key)
{
    uint64_t hash = (uint32_t)key->lod;
    for (int axis = 0; axis < 3; axis++)
        hash = (hash ^ hash >> 29 ^ (uint32_t)key->at[axis]) * 0x9e3779b97f4a7c15;
    return (size_t)(hash >> 32) & slot_mask(table);
}

/* Returns the key's slot, or the empty one where it belongs. */
static uint32_t *probe(const ChunkTable *table, const ChunkKey *key)
{
    size_t at = home_of(table, key);
    while (table->slots[at] && memcmp(key_in(table, table->slots[at]), key, sizeof *key) != 0)
        at = (at + 1) & slot_mask(table);
    return &table->slots[at];
}

void chunk_table_free(ChunkTable *table)
{
    free(table->entries);
    free(table->slots);
    *table = (ChunkTable){.entry_size = table->entry_size};
}

void *chunk_table_find(const ChunkTable *table, ChunkKey key)
{
    const uint32_t slot = table->count > 0 ? *probe(table, &key) : 0;
    return slot ? chunk_table_at(table, slot - 1) : NULL;
}

static bool grow(ChunkTable *table)
{
    const size_t capacity = table->capacity > 0 ? 2 * table->capacity : FIRST_CAPACITY;
    uint32_t *slots = calloc(2 * capacity, sizeof *slots);
    void *entries = slots ? realloc(table->entries, capacity * table->entry_size) : NULL;
    if (!entries) {
        free(slots);
        return false;
    }
    free(table->slots);
    table->entries = entries;
    table->slots = slots;
    table->capacity = capacity;
    for (uint32_t slot = 1; slot <= table->count; slot++)
        *probe(table, key_in(table, slot)) = slot;
    return true;
}

void *chunk_table_get(ChunkTable *table, ChunkKey key)
{
    void *entry = chunk_table_find(table, key);
    if (entry || (table->count == table->capacity && !grow(table)))
        return entry;
    entry = chunk_table_at(table, table->count);
    memset(entry, 0, table->entry_size);
    memcpy(entry, &key, sizeof key);
    *probe(table, &key) = (uint32_t)++table->count;
    return entry;
}

void chunk_table_remove(ChunkTable *table, void *entry)
{
    size_t at = (size_t)(probe(table, entry) - table->slots);
    const uint32_t removed = table->slots[at];
    table->slots[at] = 0;
    /* The rest of the run is put in again, so that no probe stops short at the gap. */
    while (table->slots[at = (at + 1) & slot_mask(table)]) {
        const uint32_t slot = table->slots[at];
        table->slots[at] = 0;
        *probe(table, key_in(table, slot)) = slot;
    }
    const uint32_t last = (uint32_t)table->count--;
    if (removed != last) {
        *probe(table, key_in(table, last)) = removed;
        memcpy(entry, key_in(table, last), table->entry_size);
    }
}
