#include "engine/cache/bricks.h"

#include <string.h>

CacheKey brick_key(BrickVersion version)
{
    return (CacheKey){.place = version.place, .version = version.revision, .kind = CACHED_BRICK};
}

const CacheItem *bricks_put(Cache *cache, BrickVersion version, Brick *brick)
{
    return cache_put(cache, brick_key(version), (CacheItem){brick, 0});
}

const CacheItem *bricks_fetch(Cache *cache, BrickCodec *codec, Store *store, BrickVersion version,
                              Error *error)
{
    Brick *brick = brick_load(codec, store, version, error);
    const CacheItem *item = brick ? bricks_put(cache, version, brick) : NULL;
    if (brick && !item)
        error_no_memory(error);
    return item;
}

/* Takes over the caller's reference to the item. */
static bool fill(BrickSet *set, PlacedBrick *placed, const CacheItem *item)
{
    if (!buffer_append(&set->items, &item, sizeof(CacheItem *))) {
        cache_release(item);
        return false;
    }
    placed->brick = item->value;
    set->missing--;
    return true;
}

typedef struct BrickSearch {
    BrickSet *set;
    Cache *cache;
    int lod;
} BrickSearch;

static bool require_brick(void *context, const int32_t at[3], uint64_t revision)
{
    const BrickSearch *search = context;
    BrickSet *set = search->set;
    PlacedBrick placed = {.version = {{search->lod, {at[0], at[1], at[2]}}, revision}};
    size_t count = BUFFER_COUNT(&set->bricks, PlacedBrick);
    for (size_t i = 0; i < count; i++) {
        const BrickVersion *known = &BUFFER_ITEMS(&set->bricks, PlacedBrick)[i].version;
        if (memcmp(known, &placed.version, sizeof *known) == 0)
            return true;
    }
    if (!BUFFER_PUSH(&set->bricks, placed))
        return false;
    set->missing++;
    CacheKey key = brick_key(placed.version);
    const CacheItem *item = cache_find(search->cache, &key);
    return !item || fill(set, &BUFFER_ITEMS(&set->bricks, PlacedBrick)[count], item);
}

bool brickset_require(BrickSet *set, Cache *cache, const Snapshot *snapshot, Grid grid)
{
    set->revision = snapshot->revision;
    return revision_map_visit(snapshot->bricks[grid.lod], bricks_holding(grid_extent(grid)),
                              require_brick, &(BrickSearch){set, cache, grid.lod});
}

size_t brickset_load(BrickSet *set, Cache *cache, BrickCodec *codec, Store *store)
{
    size_t read = 0;
    for (size_t i = 0; i < BUFFER_COUNT(&set->bricks, PlacedBrick) && !set->error.code; i++) {
        PlacedBrick *placed = &BUFFER_ITEMS(&set->bricks, PlacedBrick)[i];
        if (placed->brick)
            continue;
        CacheKey key = brick_key(placed->version);
        const CacheItem *item = cache_peek(cache, &key);
        read += !item;
        item = item ? item : bricks_fetch(cache, codec, store, placed->version, &set->error);
        if (item && !fill(set, placed, item))
            error_no_memory(&set->error);
    }
    return read;
}

void brickset_clear(BrickSet *set)
{
    if (!set->bricks.data && !set->bricks.failed)
        return;
    for (size_t i = 0; i < BUFFER_COUNT(&set->items, CacheItem *); i++)
        cache_release(BUFFER_ITEMS(&set->items, CacheItem *)[i]);
    buffer_free(&set->items);
    buffer_free(&set->bricks);
    set->missing = 0;
    set->error.code = ERROR_NONE;
}
