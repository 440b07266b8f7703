/* A histogram of latencies, accurate to about 1%. A zeroed one is empty. It belongs to one
 * thread. */
#pragma once

#include <stdint.h>

enum {
    BUCKETS_PER_OCTAVE = 64,
    LATENCY_OCTAVES = 48, /* 2^48 nanoseconds is three days */
};

typedef struct Latencies {
    uint64_t count;
    int64_t longest;
    uint64_t buckets[LATENCY_OCTAVES * BUCKETS_PER_OCTAVE];
} Latencies;

void latencies_add(Latencies *latencies, int64_t nanoseconds);

/* Returns the time, in milliseconds, that this share of the latencies did not exceed. Returns 0 if
 * there are none. */
double latencies_quantile(const Latencies *latencies, double share);
