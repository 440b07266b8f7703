#include "server/session/metrics.h"

#include <inttypes.h>
#include <string.h>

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

void metrics_visit(const Service *service,
                   void (*visit)(Buffer *out, const Metric *metrics, size_t count), Buffer *out)
{
    const Counters *counters = &service->counters;
    const Connections *connections = service->connections;
    const uint64_t *closed = connections->closed;
    const WorldStats world = world_stats(service->world);
    const Totals totals = total_of_methods(counters);
    // clang-format off
    const Metric metrics[] = {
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
        {"buffer_bytes", connections->buffer_bytes, "buffer_bytes", "Messages on their way in or out"},
        {"work_bytes", service->work_bytes, "work_bytes", "Set aside for requests and views"},
        {"chunk_hits", counters->chunk_hits, "chunk_hits_total", "Chunks served at once"},
        {"chunk_misses", counters->chunk_misses, "chunk_misses_total", "Chunks served by a worker"},
        {"primaries_made", world.primaries_made, "primaries_made_total", "Primary meshes"},
        {"secondaries_made", world.secondaries_made, "secondaries_made_total",
         "Secondary meshes"},
        {"encodings_made", world.encodings_made, "encodings_made_total", "Meshes encoded"},
        {"queries", counters->queries, "queries_total", "Rays, points and sweeps"},
        {"view_commits", counters->view_commits, "view_commits_total", "Commits sent by views"},
        {"view_chunks", counters->view_chunks, "view_chunks_total", "Chunks sent by views"},
        {"edits", world.edits, "edits_total", "Edits applied"},
        {"edits_pending", world.edits_pending, "edits_pending", "Edits not yet stored"},
        {"commits", world.transactions, "store_commits_total", "Syncs of the store"},
        {"commit_failures", world.transaction_failures,
         "store_failures_total", "Writes to the store that failed"},
        {"commit_conflicts", world.transaction_conflicts,
         "store_conflicts_total", "Batches of edits that were drafted again"},
        {"revisions_followed", world.revisions_followed,
         "store_revisions_followed_total", "Revisions read from a shared store"},
        {"bricks_written", world.bricks_written, "store_bricks_written_total", "Bricks written"},
        {"bricks_read", world.bricks_read, "store_bricks_read_total", "Bricks read"},
        {"index_bytes_at_start", world.index_bytes_at_start, "start_index_bytes", "The index of edits"},
        {"cache_items", world.cache_items, "cache_items", "Meshes and bricks in the cache"},
        {"cache_bytes", world.cache_bytes, "cache_bytes", "What the cache holds"},
        {"cache_budget", world.cache_budget, "cache_budget_bytes", "What the cache may hold"},
        {"cache_evictions", world.cache_evictions, "cache_evictions_total", "Items evicted"},
        {"bytes_in", connections->sockets.bytes_in, "received_bytes_total", "From clients"},
        {"bytes_out", connections->sockets.bytes_out, "sent_bytes_total", "To clients"},
    };
    // clang-format on
    visit(out, metrics, COUNT_OF(metrics));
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

static void write_plain(Buffer *out, const Metric *metrics, size_t count)
{
    for (const Metric *each = metrics; each < metrics + count; each++) {
        if (!each->name)
            continue;
        begin_family(out, each->name, strstr(each->name, "_total") ? "counter" : "gauge",
                     each->help);
        buffer_printf(out, "terraind_%s %" PRIu64 "\n", each->name, each->value);
    }
}

void metrics_write(const Service *service, Buffer *out)
{
    metrics_visit(service, write_plain, out);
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
