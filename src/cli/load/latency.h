/* Latencies in constant memory, to within about 1%. All zeros is empty. One thread. */
#pragma once

#include <stdint.h>

enum {
    BUCKETS_AN_OCTAVE = 64,
    LATENCY_OCTAVES = 48, /* of nanoseconds: three days */
};

typedef struct Latencies {
    uint64_t count;
    int64_t longest;
    uint64_t buckets[LATENCY_OCTAVES * BUCKETS_AN_OCTAVE];
} Latencies;

void latencies_add(Latencies *latencies, int64_t nanoseconds);

/* In milliseconds: a time that this share of them did not pass. 0 if there are none. */
double latencies_quantile(const Latencies *latencies, double share);
