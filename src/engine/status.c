/* What a world tells about itself. */
#include "engine/internal.h"

const WorldSettings *world_settings(const World *world)
{
    return &world->settings;
}

uint64_t world_revision(const World *world)
{
    return timeline_revision(world->timeline);
}

const char *world_epoch(const World *world)
{
    return world->opened_at.epoch;
}

const char *world_problem(const World *world)
{
    const char *problem = editor_problem(world->editor);
    return problem ? problem : revoker_problem(world->revoker);
}

WorldStats world_stats(const World *world)
{
    const EditorStats editor = editor_stats(world->editor);
    const CacheStats cache = cache_stats(world->chunks.cache);
    return (WorldStats){
        .revision = timeline_revision(world->timeline),
        .oldest_revision = timeline_oldest(world->timeline),
        .jobs_pending = pool_backlog(world->workers),
        .store_reads_pending = pool_backlog(world->store_thread),
        .edits_pending = editor.pending,
        .primaries_made = world->chunks.primaries_made,
        .secondaries_made = world->chunks.secondaries_made,
        .encodings_made = world->chunks.encodings_made,
        .edits = editor.applied,
        .revisions_followed = editor.revisions_followed,
        .transactions = editor.transactions,
        .transaction_conflicts = editor.conflicts,
        .transaction_failures = editor.failures,
        .bricks_read = editor.bricks_read + pager_bricks_read(world->pager),
        .bricks_written = editor.bricks_written,
        .index_bytes_at_start = world->index_bytes,
        .cache_items = cache.items,
        .cache_bytes = cache.bytes,
        .cache_budget = cache.budget,
        .cache_evictions = cache.evictions,
    };
}
