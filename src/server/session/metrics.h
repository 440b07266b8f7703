/* The daemon's figures, as `stats` and /metrics give them. Loop thread only. */
#pragma once

#include "server/session/holders.h"

typedef struct Metric {
    const char *key; /* in `stats` */
    uint64_t value;
    const char *name; /* in /metrics; NULL where that has it by method or by reason */
    const char *help;
} Metric;

enum {
    METRIC_COUNT = 46
};

typedef struct Metrics {
    Metric all[METRIC_COUNT];
    Holder holders[MAX_HOLDERS];
    size_t holder_count;
} Metrics;

/* See holders_find() for the first two. */
void metrics_take(const Session *asker, bool has_role_token, Metrics *metrics);

/* In Prometheus's text format. */
void metrics_write(const Service *service, const Metrics *metrics, Buffer *out);
