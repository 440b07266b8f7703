#include "server/net/pacer.h"

/* A pacer that was idle lets this much through at once. */
#define BURST_TIME (100 * MILLISECOND)
#define BOOKING_SECONDS 0.025

static void book(Pace *pace, size_t waiting, int64_t now)
{
    Pacer *pacer = pace->pacer;
    pace->booked_bytes = (size_t)CLAMP(pace->rate * BOOKING_SECONDS, 1, (double)waiting);
    pace->booked_at = MAX(pacer->booked_until, now - BURST_TIME);
    pacer->booked_until =
        pace->booked_at + (int64_t)((double)pace->booked_bytes / pace->rate * SECOND);
}

size_t pace_take(Pace *pace, size_t waiting)
{
    if (!pace->pacer)
        return waiting;
    const int64_t now = clock_now();
    size_t taken = 0;
    while (taken < waiting) {
        if (pace->booked_bytes == 0)
            book(pace, waiting - taken, now);
        if (pace->booked_at > now)
            break;
        taken += pace->booked_bytes;
        pace->booked_bytes = 0;
    }
    return taken;
}

bool pacer_is_rested(const Pacer *pacer)
{
    return pacer->booked_until <= clock_now() - BURST_TIME;
}
