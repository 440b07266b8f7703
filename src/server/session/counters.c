#include "server/session/counters.h"

#include <math.h>

#include "base/util.h"

const double latency_bounds[LATENCY_BUCKETS] = {1e-4, 3e-4, 1e-3, 3e-3, 0.01, 0.03,
                                                0.1,  0.3,  1,    3,    10,   INFINITY};

Stopwatch stopwatch_start(MethodCounters *method)
{
    method->requests++;
    return (Stopwatch){method, clock_now()};
}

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
