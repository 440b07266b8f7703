/* What the sessions count, for `stats` and /metrics. Loop thread only. */
#pragma once

#include <stdint.h>

#include "base/error.h"
#include "wire/protocol.gen.h"

enum {
    METHOD_COUNT = PROTOCOL_METHOD_COUNT + 1, /* with one for all unknown names */
    LATENCY_BUCKETS = 12,
};

/* The upper end of each bucket, in seconds. */
extern const double latency_bounds[LATENCY_BUCKETS];

typedef struct MethodCounters {
    const char *name;
    uint64_t requests;
    uint64_t endings[ERROR_CODE_COUNT];
    uint64_t latencies[LATENCY_BUCKETS]; /* each apart, not summed */
    int64_t total_latency;
} MethodCounters;

typedef struct Counters {
    MethodCounters methods[METHOD_COUNT];
    uint64_t chunk_hits, chunk_misses;
    uint64_t queries;
    uint64_t view_commits, view_chunks;
    uint64_t memory_refusals, token_refusals, bounds_refusals;
} Counters;

/* Goes with a request until it is answered. */
typedef struct Stopwatch {
    MethodCounters *method;
    int64_t began;
} Stopwatch;

Stopwatch stopwatch_start(MethodCounters *method);
void stopwatch_stop(Stopwatch stopwatch, ErrorCode ending);
