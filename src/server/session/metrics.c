#include "server/session/metrics.h"

#include <inttypes.h>
#include <string.h>

#ifdef HAVE_JEMALLOC
#include <jemalloc/jemalloc.h>
#endif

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

/* 0 in a build with a sanitizer, which brings its own allocator. */
static size_t allocated_bytes(void)
{
    size_t bytes = 0;
#ifdef HAVE_JEMALLOC
    mallctl("epoch", NULL, NULL, &(uint64_t){1}, sizeof(uint64_t));
    mallctl("stats.allocated", &bytes, &(size_t){sizeof bytes}, NULL, 0);
#endif
    return bytes;
}

enum {
    STORAGE_METRIC_COUNT = 13
};

/* Those of the edits, the store and the cache. */
static void take_storage_metrics(const WorldStats *world, Metric metrics[STORAGE_METRIC_COUNT])
{
    // clang-format off
    const Metric all[] = {
        {"edits", world->edits, "edits_total", "Edits applied"},
        {"edits_pending", world->edits_pending, "edits_pending", "Edits not yet stored"},
        {"commits", world->transactions, "store_commits_total", "Syncs of the store"},
        {"commit_failures", world->transaction_failures,
         "store_failures_total", "Writes to the store that failed"},
        {"commit_conflicts", world->transaction_conflicts,
         "store_conflicts_total", "Batches of edits that were drafted again"},
        {"revisions_followed", world->revisions_followed,
         "store_revisions_followed_total", "Revisions read from a shared store"},
        {"bricks_written", world->bricks_written, "store_bricks_written_total", "Bricks written"},
        {"bricks_read", world->bricks_read, "store_bricks_read_total", "Bricks read"},
        {"index_bytes_at_start", world->index_bytes_at_start, "start_index_bytes", "The index of edits"},
        {"cache_items", world->cache_items, "cache_items", "Meshes and bricks in the cache"},
        {"cache_bytes", world->cache_bytes, "cache_bytes", "What the cache holds"},
        {"cache_budget", world->cache_budget, "cache_budget_bytes", "What the cache may hold"},
        {"cache_evictions", world->cache_evictions, "cache_evictions_total", "Items evicted"},
    };
    // clang-format on
    _Static_assert(COUNT_OF(all) == STORAGE_METRIC_COUNT, "the count is true");
    memcpy(metrics, all, sizeof all);
}

void metrics_take(const Session *asker, bool has_role_token, Metrics *metrics)
{
    const Service *service = asker->service;
    const Charge clients = tenants_sum(&service->tenants, TIER_CLOSED);
    const Counters *counters = &service->counters;
    const Connections *connections = service->connections;
    const uint64_t *closed = connections->closed;
    const WorldStats world = world_stats(service->world);
    const Totals totals = total_of_methods(counters);
    // clang-format off
    const Metric all[] = {
        {"revision", world.revision, "revision", "The latest revision"},
        {"oldest_revision", world.oldest_revision, "oldest_revision", "The oldest kept"},
        {"uptime_ms", (uint64_t)((clock_now() - service->started_at) / MILLISECOND), NULL, NULL},
        {"workers", (uint64_t)service->config->server.workers, "workers", "Worker threads"},
        {"connections_open", connections->count, "connections_open", "Open connections"},
        {"connections", connections->accepted, "connections_total", "Connections accepted"},
        {"connections_refused", closed[CLOSE_FULL], NULL, NULL},
        {"protocol_errors", closed[CLOSE_PROTOCOL] + closed[CLOSE_TOO_LARGE], NULL, NULL},
        {"requests", totals.requests, NULL, NULL},
        {"errors", totals.errors, NULL, NULL},
        {"cancelled", totals.cancelled, NULL, NULL},
        {"jobs_pending", world.jobs_pending, "jobs_pending", "Jobs for the workers"},
        {"reads_pending", world.store_reads_pending, "reads_pending", "Log reads and backups"},
        {"buffer_bytes", service->buffer_bytes, "buffer_bytes", "Messages on their way in or out"},
        {"work_bytes", clients.held - service->buffer_bytes - service->fixed_bytes,
         "work_bytes", "Held for requests, views and watches"},
        {"client_bytes", clients.held, "client_bytes", "Held for clients, in all"},
        {"client_reserved_bytes", clients.reserved,
         "client_reserved_bytes", "What that is expected to grow to"},
        {"allocated_bytes", allocated_bytes(), "allocated_bytes", "All that the daemon has allocated"},
        {"players", service->tenants.player_count, "players", "Players with tokens of their own"},
        {"memory_refusals", counters->memory_refusals, NULL, NULL},
        {"token_refusals", counters->token_refusals, NULL, NULL},
        {"bounds_refusals", counters->bounds_refusals, NULL, NULL},
        {"memory_disconnects", closed[CLOSE_MEMORY], NULL, NULL},
        {"chunk_hits", counters->chunk_hits, "chunk_hits_total", "Chunks served at once"},
        {"chunk_misses", counters->chunk_misses, "chunk_misses_total", "Chunks served by a worker"},
        {"primaries_made", world.primaries_made, "primaries_made_total", "Primary meshes"},
        {"secondaries_made", world.secondaries_made, "secondaries_made_total",
         "Secondary meshes"},
        {"encodings_made", world.encodings_made, "encodings_made_total", "Meshes encoded"},
        {"queries", counters->queries, "queries_total", "Rays, points, sweeps and bodies moved"},
        {"view_commits", counters->view_commits, "view_commits_total", "Commits sent by views"},
        {"view_chunks", counters->view_chunks, "view_chunks_total", "Chunks sent by views"},
        {"bytes_in", connections->sockets.bytes_in, "received_bytes_total", "From clients"},
        {"bytes_out", connections->sockets.bytes_out, "sent_bytes_total", "To clients"},
    };
    // clang-format on
    _Static_assert(COUNT_OF(all) + STORAGE_METRIC_COUNT == METRIC_COUNT,
                   "Metrics has room for each");
    memcpy(metrics->all, all, sizeof all);
    take_storage_metrics(&world, metrics->all + COUNT_OF(all));
    metrics->holder_count = holders_find(asker, has_role_token, metrics->holders);
}

static void begin_family(Buffer *out, const char *name, const char *type, const char *help)
{
    buffer_printf(out, "# HELP terraind_%s %s\n# TYPE terraind_%s %s\n", name, help, name, type);
}

static void write_latencies(Buffer *out, const MethodCounters *counters)
{
    const char *method = counters->name;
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
        buffer_printf(out, "terraind_requests_total{method=\"%s\"} %" PRIu64 "\n", methods[i].name,
                      methods[i].requests);
    }
    begin_family(out, "errors_total", "counter", "Requests that ended in an error");
    for (int i = 0; i < METHOD_COUNT; i++) {
        for (ErrorCode code = ERROR_NONE + 1; code < ERROR_CODE_COUNT; code++) {
            buffer_printf(out, "terraind_errors_total{method=\"%s\",code=\"%s\"} %" PRIu64 "\n",
                          methods[i].name, error_code_name(code), methods[i].endings[code]);
        }
    }
    begin_family(out, "request_duration_seconds", "histogram",
                 "From taking a request to its reply");
    for (int i = 0; i < METHOD_COUNT; i++)
        write_latencies(out, &methods[i]);
}

static void write_refusals(Buffer *out, const Counters *counters)
{
    static const char line[] = "terraind_refusals_total{reason=\"%s\"} %" PRIu64 "\n";
    begin_family(out, "refusals_total", "counter",
                 "Requests refused for what the client is or has");
    buffer_printf(out, line, "memory", counters->memory_refusals);
    buffer_printf(out, line, "token", counters->token_refusals);
    buffer_printf(out, line, "bounds", counters->bounds_refusals);
}

/* A name has no control characters, so only quotes and backslashes need escaping. */
static void write_holder(Buffer *out, const Holder *holder)
{
    buffer_printf(out, "terraind_holder_bytes{kind=\"%s\",name=\"", holder->kind);
    for (const char *c = holder->name; *c; c++) {
        buffer_append(out, "\\", *c == '"' || *c == '\\');
        buffer_append(out, c, 1);
    }
    buffer_printf(out, "\"} %zu\n", holder->bytes);
}

static void write_plain(Buffer *out, const Metric *metrics)
{
    for (const Metric *each = metrics; each < metrics + METRIC_COUNT; each++) {
        if (!each->name)
            continue;
        begin_family(out, each->name, strstr(each->name, "_total") ? "counter" : "gauge",
                     each->help);
        buffer_printf(out, "terraind_%s %" PRIu64 "\n", each->name, each->value);
    }
}

void metrics_write(const Service *service, const Metrics *metrics, Buffer *out)
{
    write_plain(out, metrics->all);
    write_refusals(out, &service->counters);
    begin_family(out, "holder_bytes", "gauge", "Held for the clients that hold the most");
    for (size_t i = 0; i < metrics->holder_count; i++)
        write_holder(out, &metrics->holders[i]);
    begin_family(out, "uptime_seconds", "gauge", "Since the start");
    buffer_printf(out, "terraind_uptime_seconds %.3f\n",
                  (double)(clock_now() - service->started_at) / SECOND);
    begin_family(out, "disconnects_total", "counter", "Connections that ended");
    for (CloseReason i = 0; i < CLOSE_REASON_COUNT; i++) {
        buffer_printf(out, "terraind_disconnects_total{reason=\"%s\"} %" PRIu64 "\n",
                      close_reason_name(i), service->connections->closed[i]);
    }
    write_methods(out, service->counters.methods);
}
