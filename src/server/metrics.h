/* What the daemon counts, for `stats` and /metrics. Loop thread only. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

typedef struct Server Server;

/* Why a connection ended. */
typedef enum Parting {
    PARTING_CLIENT, /* it left, or its socket failed */
    PARTING_PROTOCOL,
    PARTING_TOO_LARGE,
    PARTING_FULL,
    PARTING_STRANGER,
    PARTING_HALF_SENT,
    PARTING_STALLED,
    PARTING_DEAD,
    PARTING_MEMORY,
    PARTING_TOKEN,
    PARTING_STOP,
    PARTING_COUNT
} Parting;

typedef struct PartingWords {
    const char *label;
    const char *cause; /* for the log; NULL where it is no event */
} PartingWords;

extern const PartingWords parting_words[PARTING_COUNT];

enum {
    METHOD_COUNT = 18, /* with one for all unknown names */
    LATENCY_BUCKETS = 12,
};

typedef struct MethodCounters {
    uint64_t requests;
    uint64_t endings[ERROR_CODE_COUNT];
    uint64_t latencies[LATENCY_BUCKETS]; /* each apart, not summed */
    int64_t total_latency;
} MethodCounters;

typedef struct Counters {
    MethodCounters methods[METHOD_COUNT];
    uint64_t partings[PARTING_COUNT];
    uint64_t connections;
    uint64_t chunk_hits;
    uint64_t chunk_misses;
    uint64_t queries;
    uint64_t edits;
    uint64_t view_commits;
    uint64_t view_chunks;
    uint64_t bytes_in;
    uint64_t bytes_out;
} Counters;

/* Goes with a request until it is answered. */
typedef struct Stopwatch {
    MethodCounters *method;
    int64_t began;
} Stopwatch;

void stopwatch_stop(Stopwatch stopwatch, ErrorCode ending);

typedef struct Figure {
    const char *name;
    uint64_t value;
    const char *metric; /* NULL where /metrics has it by method or by reason */
    const char *help;
} Figure;

enum {
    FIGURE_COUNT = 38
};

typedef struct Figures {
    Figure items[FIGURE_COUNT];
} Figures;

Figures server_figures(const Server *server);

/* In Prometheus's text format. */
void metrics_write(const Server *server, Buffer *out);
