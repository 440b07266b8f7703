#include "server/metrics.h"

#include <inttypes.h>
#include <string.h>

#include "server/call.h"

const PartingWords parting_words[PARTING_COUNT] = {
    [PARTING_CLIENT] = {"client", NULL},
    [PARTING_PROTOCOL] = {"protocol", "its bytes are not MessagePack-RPC"},
    [PARTING_TOO_LARGE] = {"too_large", "a message passed the limits"},
    [PARTING_FULL] = {"full", "too many connections"},
    [PARTING_STRANGER] = {"stranger", "it showed no token, or no whole request, in time"},
    [PARTING_HALF_SENT] = {"half_sent", "it left a message half sent"},
    [PARTING_STALLED] = {"stalled", "it stopped reading its replies"},
    [PARTING_DEAD] = {"dead", "its machine stopped acknowledging what it is sent"},
    [PARTING_MEMORY] = {"memory", "there is no memory for its messages"},
    [PARTING_TOKEN] = {"token", "its views or watches needed a token that was changed"},
    [PARTING_STOP] = {"stop", NULL},
};

static const double latency_bounds[LATENCY_BUCKETS] = {1e-4, 3e-4, 1e-3, 3e-3, 0.01, 0.03,
                                                       0.1,  0.3,  1,    3,    10,   INFINITY};

void stopwatch_stop(Stopwatch stopwatch, ErrorCode ending)
{
    int64_t latency = clock_now() - stopwatch.began;
    int bucket = 0;
    while ((double)latency > latency_bounds[bucket] * SECOND)
        bucket++;
    stopwatch.method->endings[ending]++;
    stopwatch.method->latencies[bucket]++;
    stopwatch.method->total_latency += latency;
}

typedef struct Totals {
    uint64_t requests, errors, cancelled;
} Totals;

static Totals total_of_methods(const Counters *counters)
{
    Totals totals = {0};
    for (int i = 0; i < METHOD_COUNT; i++) {
        totals.requests += counters->methods[i].requests;
        for (int code = ERROR_NONE + 1; code < ERROR_CODE_COUNT; code++)
            *(code == ERROR_CANCELLED ? &totals.cancelled : &totals.errors) +=
                counters->methods[i].endings[code];
    }
    return totals;
}

Figures server_figures(const Server *server)
{
    const Counters *counters = &server->counters;
    const World *world = &server->world;
    const BatchStats *store = editor_stats(world->editor);
    CacheStats cache = cache_stats(world->chunks.cache);
    Totals totals = total_of_methods(counters);
    const uint64_t *partings = counters->partings;
    // clang-format off
    return (Figures){{
        {"revision", timeline_revision(world->timeline), "revision", "The latest revision"},
        {"oldest_revision", timeline_oldest(world->timeline), "oldest_revision", "The oldest kept"},
        {"uptime_ms", (uint64_t)((clock_now() - server->started_at) / MILLISECOND), NULL, NULL},
        {"workers", (uint64_t)server->config->server.workers, "workers", "Worker threads"},
        {"connections_open", server->connection_count, "connections_open", "Open connections"},
        {"connections", counters->connections, "connections_total", "Connections accepted"},
        {"connections_refused", partings[PARTING_FULL], NULL, NULL},
        {"protocol_errors", partings[PARTING_PROTOCOL] + partings[PARTING_TOO_LARGE], NULL, NULL},
        {"requests", totals.requests, NULL, NULL},
        {"errors", totals.errors, NULL, NULL},
        {"cancelled", totals.cancelled, NULL, NULL},
        {"jobs_pending", pool_backlog(server->pool), "jobs_pending", "Jobs for the workers"},
        {"reads_pending", pool_backlog(server->clerk), "reads_pending", "Log reads and backups"},
        {"buffer_bytes", server->buffer_bytes, "buffer_bytes", "Messages on their way in or out"},
        {"work_bytes", server->work_bytes, "work_bytes", "Set aside for requests and views"},
        {"chunk_hits", counters->chunk_hits, "chunk_hits_total", "Chunks served at once"},
        {"chunk_misses", counters->chunk_misses, "chunk_misses_total", "Chunks served by a worker"},
        {"primaries_made", world->chunks.primaries_made, "primaries_made_total", "Primary meshes"},
        {"secondaries_made", world->chunks.secondaries_made, "secondaries_made_total",
         "Secondary meshes"},
        {"encodings_made", world->chunks.encodings_made, "encodings_made_total", "Meshes encoded"},
        {"queries", counters->queries, "queries_total", "Rays, points and sweeps"},
        {"view_commits", counters->view_commits, "view_commits_total", "Commits sent by views"},
        {"view_chunks", counters->view_chunks, "view_chunks_total", "Chunks sent by views"},
        {"edits", counters->edits, "edits_total", "Edits applied"},
        {"edits_pending", server->edits_pending, "edits_pending", "Edits not yet stored"},
        {"commits", store->commits, "store_commits_total", "Syncs of the store"},
        {"commit_failures", store->failures, "store_failures_total", "Commits that failed"},
        {"commit_conflicts", store->conflicts, "store_conflicts_total", "Commits worked out again"},
        {"revisions_followed", editor_revisions_followed(world->editor),
         "store_revisions_followed_total", "Revisions read from a shared store"},
        {"bricks_written", store->bricks_written, "store_bricks_written_total", "Bricks written"},
        {"bricks_read", store->bricks_read + pager_bricks_read(world->pager),
         "store_bricks_read_total", "Bricks read"},
        {"index_bytes_at_start", world->index_bytes, "start_index_bytes", "The index of edits"},
        {"cache_items", cache.items, "cache_items", "Meshes and bricks in the cache"},
        {"cache_bytes", cache.bytes, "cache_bytes", "What the cache holds"},
        {"cache_budget", cache.budget, "cache_budget_bytes", "What the cache may hold"},
        {"cache_evictions", cache.evictions, "cache_evictions_total", "Items evicted"},
        {"bytes_in", counters->bytes_in, "received_bytes_total", "From clients"},
        {"bytes_out", counters->bytes_out, "sent_bytes_total", "To clients"},
    }};
    // clang-format on
}

static void begin_family(Buffer *out, const char *name, const char *type, const char *help)
{
    buffer_printf(out, "# HELP terraind_%s %s\n# TYPE terraind_%s %s\n", name, help, name, type);
}

static void write_latencies(Buffer *out, const char *method, const MethodCounters *counters)
{
    const char *name = "terraind_request_duration_seconds";
    uint64_t count = 0;
    for (int i = 0; i < LATENCY_BUCKETS; i++) {
        char bound[16] = "+Inf";
        if (isfinite(latency_bounds[i]))
            snprintf(bound, sizeof bound, "%g", latency_bounds[i]);
        count += counters->latencies[i];
        buffer_printf(out, "%s_bucket{method=\"%s\",le=\"%s\"} %" PRIu64 "\n", name, method, bound,
                      count);
    }
    buffer_printf(out, "%s_sum{method=\"%s\"} %.9f\n", name, method,
                  (double)counters->total_latency / SECOND);
    buffer_printf(out, "%s_count{method=\"%s\"} %" PRIu64 "\n", name, method, count);
}

static void write_methods(Buffer *out, const MethodCounters *methods)
{
    begin_family(out, "requests_total", "counter", "Requests taken");
    for (int i = 0; i < METHOD_COUNT; i++) {
        buffer_printf(out, "terraind_requests_total{method=\"%s\"} %" PRIu64 "\n", method_name(i),
                      methods[i].requests);
    }
    begin_family(out, "errors_total", "counter", "Requests that ended in an error");
    for (int i = 0; i < METHOD_COUNT; i++) {
        for (ErrorCode code = ERROR_NONE + 1; code < ERROR_CODE_COUNT; code++) {
            buffer_printf(out, "terraind_errors_total{method=\"%s\",code=\"%s\"} %" PRIu64 "\n",
                          method_name(i), error_code_name(code), methods[i].endings[code]);
        }
    }
    begin_family(out, "request_duration_seconds", "histogram",
                 "From taking a request to its reply");
    for (int i = 0; i < METHOD_COUNT; i++)
        write_latencies(out, method_name(i), &methods[i]);
}

void metrics_write(const Server *server, Buffer *out)
{
    Figures figures = server_figures(server);
    for (const Figure *each = figures.items; each < figures.items + FIGURE_COUNT; each++) {
        if (!each->metric)
            continue;
        begin_family(out, each->metric, strstr(each->metric, "_total") ? "counter" : "gauge",
                     each->help);
        buffer_printf(out, "terraind_%s %" PRIu64 "\n", each->metric, each->value);
    }
    begin_family(out, "uptime_seconds", "gauge", "Since the start");
    buffer_printf(out, "terraind_uptime_seconds %.3f\n",
                  (double)(clock_now() - server->started_at) / SECOND);
    begin_family(out, "disconnects_total", "counter", "Connections that ended");
    for (int i = 0; i < PARTING_COUNT; i++) {
        buffer_printf(out, "terraind_disconnects_total{reason=\"%s\"} %" PRIu64 "\n",
                      parting_words[i].label, server->counters.partings[i]);
    }
    write_methods(out, server->counters.methods);
}
