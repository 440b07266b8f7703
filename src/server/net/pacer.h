/* Keeps the output of several connections within one rate.
 *
 * A connection books a short stretch of the pacer's time for its next bytes, and sends them when
 * that time comes. So the connections take turns, first come, first served. Loop thread only. */
#pragma once

#include <stdbool.h>

#include "base/util.h"

/* What the connections share. All zeros is a new one. */
typedef struct Pacer {
    int64_t booked_until;
} Pacer;

/* One connection's place at a pacer. All zeros is no limit. */
typedef struct Pace {
    Pacer *pacer;
    double rate; /* bytes a second */
    size_t booked_bytes;
    int64_t booked_at; /* when those may be sent */
} Pace;

/* Returns how many of the waiting bytes may be sent now. The caller must send that many. */
size_t pace_take(Pace *pace, size_t waiting);

/* Whether the pacer is as a new one, so that nothing is gained if it is forgotten. */
bool pacer_is_rested(const Pacer *pacer);
