#include "engine/world.h"

#include <stdlib.h>

static bool load_index(World *world, const WorldSettings *settings, Buffer *obsolete, Error *error)
{
    Snapshot *snapshot =
        snapshot_load(settings->field, world->store, &world->opened_at, obsolete, error);
    if (!snapshot) {
        error_prefix(error, "cannot open the world in %s: ",
                     settings->store.postgres ? "PostgreSQL" : settings->store.folder);
        return false;
    }
    world->index_bytes = snapshot->bytes;
    world->timeline = timeline_create(snapshot, settings->history_time, settings->history_bytes);
    world->chunks.cache = cache_create(settings->cache_bytes);
    world->chunks.occupancies = occupancy_table_create();
    return (world->timeline && world->chunks.cache && world->chunks.occupancies) ||
           error_no_memory(error);
}

static bool start_threads(World *world, const WorldSettings *settings, const Buffer *obsolete,
                          Notifier notifier, Error *error)
{
    world->pager = pager_start(world->store, world->chunks.cache, world->timeline, error);
    world->chunks.page_in = pager_submit;
    world->chunks.pager = world->pager;
    BatchSettings batch = {world->store,           world->chunks.cache,
                           world->timeline,        &settings->store.definition->materials,
                           settings->history_time, settings->simd};
    world->editor = world->pager ? editor_start(&batch, obsolete, notifier, error) : NULL;
    return world->editor != NULL;
}

bool world_open(World *world, const WorldSettings *settings, Notifier notifier, Error *error)
{
    *world = (World){.chunks = {.simd = settings->simd,
                                .encode_settings = {settings->field->cell_size,
                                                    &settings->store.definition->materials},
                                .transition_width = settings->transition_width}};
    world->store = store_open(&settings->store, error);
    Buffer obsolete = {0};
    bool ok = world->store && load_index(world, settings, &obsolete, error) &&
              start_threads(world, settings, &obsolete, notifier, error);
    buffer_free(&obsolete);
    return ok;
}

void world_close(World *world)
{
    editor_stop(world->editor);
    pager_stop(world->pager);
    timeline_destroy(world->timeline);
    cache_destroy(world->chunks.cache);
    occupancy_table_destroy(world->chunks.occupancies);
    store_close(world->store);
}

typedef struct Checking {
    BrickCodec codec;
    Error *error;
    bool failed;
} Checking;

static bool check_brick(void *context, StoredBrick stored)
{
    Checking *checking = context;
    Brick *brick = brick_decode(&checking->codec, stored, checking->error);
    checking->failed = !brick;
    free(brick);
    return !checking->failed;
}

static bool check_store(Store *store, Error *error)
{
    Buffer obsolete = {0};
    Checking checking = {.error = error};
    Snapshot *snapshot = snapshot_load(NULL, store, &(StoreHead){0}, &obsolete, error);
    bool ok =
        snapshot && store_scan_bricks(store, check_brick, &checking, error) && !checking.failed;
    snapshot_release(snapshot);
    codec_free(&checking.codec);
    buffer_free(&obsolete);
    return ok;
}

bool world_restore(const WorldSettings *settings, const char *backup, Error *error)
{
    return store_restore(&settings->store, backup, check_store, error);
}
