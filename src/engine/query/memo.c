#include "engine/query/memo.h"

#include <inttypes.h>

void memo_release(ChunkMemo *memo)
{
    for (; memo->filled; memo->filled &= memo->filled - 1)
        cache_release(memo->items[__builtin_ctzll(memo->filled)]);
}

Outcome memo_get(ChunkMemo *memo, const Reader *reader, ChunkKey key, const CacheItem **found,
                 Error *error)
{
    int slot = (key.at[0] & 3) | (key.at[1] & 3) << 2 | (key.at[2] & 3) << 4;
    bool is_filled = memo->filled >> slot & 1;
    if (!is_filled || memcmp(&memo->keys[slot], &key, sizeof key) != 0) {
        const CacheItem *item;
        Outcome outcome = chunks_get(reader, key, 0, &item, error);
        if (outcome != OUTCOME_DONE)
            return outcome;
        cache_release(is_filled ? memo->items[slot] : NULL);
        memo->filled |= (uint64_t)1 << slot;
        memo->items[slot] = item;
        memo->keys[slot] = key;
    }
    *found = memo->items[slot];
    return OUTCOME_DONE;
}

Outcome work_exhausted(const QueryContext *context, double metres)
{
    error_set(context->error, ERROR_TOO_LARGE,
              "the query passed its work limit, of %" PRId64
              " chunks near the surface, at t = %.0f; "
              "shorten t_max",
              ray_chunk_limit(context->reader->snapshot->field->cell_size), metres);
    return OUTCOME_FAILED;
}
