#include "client/held.h"

#include <stdlib.h>

#include "client/vector.h"

typedef struct Held {
    ChunkKey key;
    bool is_sent_again;
    char *etag; /* owned */
} Held;

static Held *held_at(const HeldChunks *all, size_t index)
{
    return chunk_table_at(&all->chunks, index);
}

void held_free(HeldChunks *all)
{
    for (size_t i = 0; i < all->chunks.count; i++)
        free(held_at(all, i)->etag);
    chunk_table_free(&all->chunks);
}

static void release(HeldChunks *all, TerrainChunkKey key)
{
    Held *held = chunk_table_find(&all->chunks, key_from_public(key));
    if (held) {
        free(held->etag);
        chunk_table_remove(&all->chunks, held);
    }
}

static bool hold(HeldChunks *all, const TerrainChunk *chunk)
{
    const size_t size = strlen(chunk->etag) + 1;
    char *etag = malloc(size);
    all->chunks.entry_size = sizeof(Held);
    Held *held = etag ? chunk_table_get(&all->chunks, key_from_public(chunk->key)) : NULL;
    free(held ? held->etag : etag);
    if (held)
        held->etag = memcpy(etag, chunk->etag, size);
    return held != NULL;
}

bool held_apply(HeldChunks *all, const TerrainCommit *commit)
{
    bool ok = true;
    for (size_t i = 0; i < commit->removed_count; i++)
        release(all, commit->removed[i]);
    for (size_t i = 0; i < commit->added_count; i++)
        ok &= hold(all, &commit->added[i]);
    return ok;
}

void held_reduce_to_changes(const HeldChunks *all, Reply *reply, TerrainCommit *commit)
{
    TerrainChunk *added = (TerrainChunk *)commit->added;
    size_t count = 0;
    for (size_t i = 0; i < commit->added_count; i++) {
        Held *held = chunk_table_find(&all->chunks, key_from_public(added[i].key));
        if (held && strcmp(held->etag, added[i].etag) == 0)
            held->is_sent_again = true;
        else
            added[count++] = added[i];
    }
    commit->added_count = count;

    TerrainChunkKey *removed = reply_allocate(reply, all->chunks.count, sizeof *removed);
    commit->removed = removed;
    commit->removed_count = 0;
    for (size_t i = 0; removed && i < all->chunks.count; i++) {
        Held *held = held_at(all, i);
        const int32_t *at = held->key.at;
        if (!held->is_sent_again)
            removed[commit->removed_count++] =
                (TerrainChunkKey){held->key.lod, at[0], at[1], at[2]};
        held->is_sent_again = false;
    }
}

void held_forget_etags(HeldChunks *all)
{
    for (size_t i = 0; i < all->chunks.count; i++) {
        char *etag = held_at(all, i)->etag;
        memset(etag, '0', strlen(etag));
    }
}

void held_list_etags(const HeldChunks *all, Buffer *etags)
{
    for (size_t i = 0; i < all->chunks.count; i++)
        buffer_append(etags, &held_at(all, i)->etag, sizeof(char *));
}
