/* The daemon's figures, as `stats` and /metrics give them. Loop thread only. */
#pragma once

#include "server/session/service.h"

typedef struct Metric {
    const char *key; /* in `stats` */
    uint64_t value;
    const char *name; /* in /metrics; NULL where that has it by method or by reason */
    const char *help;
} Metric;

/* Shows `visit` the whole list, which lasts only for that call. */
void metrics_visit(const Service *service,
                   void (*visit)(Buffer *out, const Metric *metrics, size_t count), Buffer *out);

/* In Prometheus's text format. */
void metrics_write(const Service *service, Buffer *out);
