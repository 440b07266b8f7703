#include "client/held.h"

#include <search.h>
#include <stdlib.h>

typedef struct Held {
    TerrainChunkKey key; /* first, since it is the key */
    bool is_sent_again;
    char etag[];
} Held;

static int compare_keys(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(TerrainChunkKey));
}

void held_free(HeldChunks *all)
{
    tdestroy(all->tree, free);
}

static Held *find(const HeldChunks *all, const TerrainChunkKey *key)
{
    Held **found = tfind(key, &all->tree, compare_keys);
    return found ? *found : NULL;
}

static void release(HeldChunks *all, const TerrainChunkKey *key)
{
    Held *held = find(all, key);
    if (held) {
        tdelete(held, &all->tree, compare_keys);
        free(held);
        all->count--;
    }
}

static bool hold(HeldChunks *all, const TerrainChunk *chunk)
{
    release(all, &chunk->key);
    Held *held = malloc(sizeof *held + strlen(chunk->etag) + 1);
    if (held) {
        *held = (Held){.key = chunk->key};
        memcpy(held->etag, chunk->etag, strlen(chunk->etag) + 1);
    }
    if (!held || !tsearch(held, &all->tree, compare_keys)) {
        free(held);
        return false;
    }
    all->count++;
    return true;
}

bool held_apply(HeldChunks *all, const TerrainCommit *commit)
{
    bool ok = true;
    for (size_t i = 0; i < commit->removed_count; i++)
        release(all, &commit->removed[i]);
    for (size_t i = 0; i < commit->added_count; i++)
        ok &= hold(all, &commit->added[i]);
    return ok;
}

static void list_if_not_sent_again(const void *node, VISIT visit, void *context)
{
    Held *held = *(Held *const *)node;
    TerrainCommit *commit = context;
    if (visit != leaf && visit != postorder)
        return;
    if (!held->is_sent_again)
        ((TerrainChunkKey *)commit->removed)[commit->removed_count++] = held->key;
    held->is_sent_again = false;
}

void held_reduce_to_changes(const HeldChunks *all, Reply *reply, TerrainCommit *commit)
{
    TerrainChunk *added = (TerrainChunk *)commit->added;
    size_t count = 0;
    for (size_t i = 0; i < commit->added_count; i++) {
        Held *held = find(all, &added[i].key);
        if (held && strcmp(held->etag, added[i].etag) == 0)
            held->is_sent_again = true;
        else
            added[count++] = added[i];
    }
    commit->added_count = count;
    commit->removed_count = 0;
    commit->removed = reply_allocate(reply, all->count, sizeof *commit->removed);
    if (commit->removed)
        twalk_r(all->tree, list_if_not_sent_again, commit);
}

static void forget_etag(const void *node, VISIT visit, int depth)
{
    (void)visit;
    (void)depth;
    char *etag = (*(Held *const *)node)->etag;
    memset(etag, '0', strlen(etag));
}

void held_forget_etags(HeldChunks *all)
{
    twalk(all->tree, forget_etag);
}

static void list_etag(const void *node, VISIT visit, void *etags)
{
    const char *etag = (*(Held *const *)node)->etag;
    if (visit == leaf || visit == postorder)
        buffer_append(etags, &etag, sizeof etag);
}

void held_list_etags(const HeldChunks *all, Buffer *etags)
{
    twalk_r(all->tree, list_etag, etags);
}
