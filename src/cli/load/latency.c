#include "cli/load/latency.h"

#include <math.h>

#include "base/util.h"

void latencies_add(Latencies *latencies, int64_t nanoseconds)
{
    size_t bucket = (size_t)(log2((double)MAX(nanoseconds, 1)) * BUCKETS_PER_OCTAVE);
    latencies->buckets[MIN(bucket, COUNT_OF(latencies->buckets) - 1)]++;
    latencies->longest = MAX(latencies->longest, nanoseconds);
    latencies->count++;
}

double latencies_quantile(const Latencies *latencies, double share)
{
    size_t end = 0;
    for (uint64_t passed = 0; (double)passed < share * (double)latencies->count;)
        passed += latencies->buckets[end++];
    return fmin(exp2((double)end / BUCKETS_PER_OCTAVE), (double)latencies->longest) / MILLISECOND;
}
