#include "client/gather.h"

#include "client/vector.h"
#include "core/chunk_table.h"

static TerrainCommit *commit_of(Reply *reply)
{
    return (void *)reply->result;
}

/* Returns whether no later update has named this key. */
static bool is_newest(Reply *reply, ChunkTable *seen, const TerrainChunkKey *key)
{
    const size_t known = seen->count;
    reply->malformed |= !chunk_table_get(seen, key_from_public(*key));
    return seen->count > known;
}

/* Merges from the newest update back, so that the last change to each key wins. */
static void merge_parts(Reply *reply)
{
    size_t most_added = 0;
    size_t most_removed = 0;
    for (Reply *part = reply; part; part = part->earlier) {
        most_added += commit_of(part)->added_count;
        most_removed += commit_of(part)->removed_count;
    }
    TerrainChunk *added = reply_allocate(reply, most_added, sizeof *added);
    TerrainChunkKey *removed = reply_allocate(reply, most_removed, sizeof *removed);
    size_t added_count = 0;
    size_t removed_count = 0;
    ChunkTable seen = {.entry_size = sizeof(ChunkKey)};
    for (Reply *part = reply; part && added && removed; part = part->earlier) {
        const TerrainCommit *update = commit_of(part);
        for (size_t i = 0; i < update->added_count; i++) {
            if (is_newest(reply, &seen, &update->added[i].key))
                added[added_count++] = update->added[i];
        }
        for (size_t i = 0; i < update->removed_count; i++) {
            if (is_newest(reply, &seen, &update->removed[i]))
                removed[removed_count++] = update->removed[i];
        }
    }
    chunk_table_free(&seen);
    commit_of(reply)->added = added;
    commit_of(reply)->added_count = added_count;
    commit_of(reply)->removed = removed;
    commit_of(reply)->removed_count = removed_count;
}

Reply *gather_update(Reply **gathered, Reply *update)
{
    update->earlier = *gathered;
    *gathered = update->is_partial ? update : NULL;
    if (update->is_partial)
        return NULL;
    if (update->earlier)
        merge_parts(update);
    return update;
}
