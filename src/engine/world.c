#include <stdlib.h>

#include "engine/internal.h"

/* A thread joins the cache's readers once, however many worlds it owns. */
static _Thread_local int worlds_owned;

static bool load_index(World *world, Buffer *obsolete, Error *error)
{
    const WorldSettings *settings = &world->settings;
    Snapshot *snapshot =
        snapshot_load(settings->field, world->store, &world->opened_at, obsolete, error);
    if (!snapshot) {
        error_prefix(error, "cannot open the world in %s: ",
                     settings->store.postgres ? "PostgreSQL" : settings->store.folder);
        return false;
    }
    world->index_bytes = snapshot->bytes;
    world->recent.revision = world->views_told_of = snapshot->revision;
    world->timeline = timeline_create(snapshot, settings->history_time, settings->history_bytes);
    world->chunks.cache = cache_create(settings->cache_bytes);
    world->chunks.occupancies = occupancy_table_create();
    return (world->timeline && world->chunks.cache && world->chunks.occupancies) ||
           error_no_memory(error);
}

static bool start_threads(World *world, const Buffer *obsolete, Notifier notifier, Error *error)
{
    const WorldSettings *settings = &world->settings;
    const size_t source_bytes = settings->field->source->scratch_bytes;
    const BatchSettings batch = {world->store,           world->chunks.cache,
                                 world->timeline,        world_materials(world),
                                 settings->history_time, obsolete,
                                 settings->simd,         source_bytes};
    world->pager = pager_start(world->store, world->chunks.cache, world->timeline, error);
    world->chunks.page_in = pager_submit;
    world->chunks.pager = world->pager;
    if (world->pager)
        world->store_reader = store_open_pruner(world->store, error);
    if (world->store_reader)
        world->revoker = revoker_start(world->store, notifier, error);
    if (world->revoker)
        world->editor = editor_start(&batch, notifier, error);
    if (world->editor)
        world->store_thread =
            pool_create(&(PoolSettings){1, settings->simd, notifier, source_bytes}, error);
    if (world->store_thread) {
        world->workers = pool_create(
            &(PoolSettings){settings->workers, settings->simd, notifier, source_bytes}, error);
    }
    return world->workers != NULL;
}

World *world_open(const WorldSettings *settings, Notifier notifier, Error *error)
{
    World *world = calloc(1, sizeof *world);
    if (!world) {
        error_no_memory(error);
        return NULL;
    }
    if (worlds_owned++ == 0)
        cache_thread_begin();
    world->settings = *settings;
    world->notifier = notifier;
    world->chunks.simd = settings->simd;
    world->chunks.encode_settings =
        (EncodeSettings){world_cell_size(world), world_materials(world)};
    world->chunks.transition_width = settings->transition_width;
    CDS_INIT_LIST_HEAD(&world->waiting_reads);
    CDS_INIT_LIST_HEAD(&world->views);
    CDS_INIT_LIST_HEAD(&world->watches);

    world->store = store_open(&settings->store, error);
    Buffer obsolete = {0};
    bool ok = world->store && load_index(world, &obsolete, error);
    if (ok)
        spawn_load_bricks(world);
    ok = ok && start_threads(world, &obsolete, notifier, error);
    buffer_free(&obsolete);
    if (ok)
        return world;
    world_close(world);
    return NULL;
}

void world_close(World *world)
{
    if (!world)
        return;
    revoker_stop(world->revoker);
    pool_destroy(world->workers);
    pool_destroy(world->store_thread);
    store_close(world->store_reader);
    editor_stop(world->editor);
    pager_stop(world->pager);
    revoker_destroy(world->revoker);
    brickset_clear(&world->spawn_bricks);
    timeline_destroy(world->timeline);
    cache_destroy(world->chunks.cache);
    occupancy_table_destroy(world->chunks.occupancies);
    store_close(world->store);
    free(world);
    if (--worlds_owned == 0)
        cache_thread_end();
}

static void on_published(void *context, const RevisionEvent *event)
{
    World *world = context;
    /* The views must see each edit before a newer one takes its place. */
    if (world->recent.revision - world->views_told_of >= RECENT_EDITS)
        views_check_edits(world);
    recent_add(&world->recent, event);
    watches_announce(world, event);
}

void world_dispatch(World *world)
{
    editor_collect(world->editor, on_published, world);
    views_check_edits(world);
    reads_resume_waiting(world);
    pool_collect(world->workers);
    pool_collect(world->store_thread);
    revoker_collect(world->revoker);
}

void world_check_deadlines(World *world)
{
    reads_resume_waiting(world);
    views_check_deadlines(world);
    revoker_check_deadlines(world->revoker);
}

void world_edit(World *world, Account *account, Edit *edit)
{
    editor_submit(world->editor, &account->edit_queue, edit);
}

bool world_cancel_edit(World *world, Edit *edit)
{
    return editor_withdraw(world->editor, edit);
}
