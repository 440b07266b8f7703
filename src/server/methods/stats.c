#include "server/call.h"

bool method_stats(Call *call)
{
    static const char *const keys[] = {NULL};
    if (!args_ok(args_open(call->args, keys, 0, &call->error)))
        return false;

    Server *server = call->server;
    const Counters *counters = &server->counters;
    CacheStats cache = cache_stats(server->world.chunks.cache);
    const BatchStats *store = editor_stats(server->world.editor);
    const Count counts[] = {
        {"revision", timeline_revision(server->world.timeline)},
        {"oldest_revision", timeline_oldest(server->world.timeline)},
        {"uptime_ms", (uint64_t)((clock_now() - server->started_at) / MILLISECOND)},
        {"workers", (uint64_t)server->config->server.workers},
        {"connections_open", server->connection_count},
        {"connections", counters->connections},
        {"connections_refused", counters->connections_refused},
        {"protocol_errors", counters->protocol_errors},
        {"requests", counters->requests},
        {"errors", counters->errors},
        {"cancelled", counters->cancelled},
        {"jobs_pending", pool_backlog(server->pool)},
        {"chunk_hits", counters->chunk_hits},
        {"chunk_misses", counters->chunk_misses},
        {"primaries_made", atomic_load(&server->world.chunks.primaries_made)},
        {"secondaries_made", atomic_load(&server->world.chunks.secondaries_made)},
        {"queries", counters->queries},
        {"view_commits", counters->view_commits},
        {"view_chunks", counters->view_chunks},
        {"encodings_made", atomic_load(&server->world.chunks.encodings_made)},
        {"edits", counters->edits},
        {"commits", store->commits},
        {"commit_failures", store->failures},
        {"bricks_written", store->bricks_written},
        {"bricks_read", store->bricks_read + pager_bricks_read(server->world.pager)},
        {"index_bytes_at_start", server->world.index_bytes},
        {"cache_items", cache.items},
        {"cache_bytes", cache.bytes},
        {"cache_budget", cache.budget},
        {"cache_evictions", cache.evictions},
        {"bytes_in", counters->bytes_in},
        {"bytes_out", counters->bytes_out},
    };
    pack_counts(call_reply(call), counts, COUNT_OF(counts));
    return true;
}
