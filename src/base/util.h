/* Small macros, units of size and time, and the clock. Any thread may use them. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <time.h>

#include "core/macros.h"

#define CONTAINER_OF(pointer, Type, member)                                                        \
    ((Type *)(void *)((char *)(pointer)-offsetof(Type, member)))

#define KIB ((size_t)1024)
#define MIB (1024 * KIB)
#define MICROSECOND ((int64_t)1000)
#define MILLISECOND (1000 * MICROSECOND)
#define SECOND (1000 * MILLISECOND)

/* Returns nanoseconds on the monotonic clock. */
int64_t clock_now(void);

/* Microseconds since 1970, on the system's clock. */
int64_t clock_date(void);

static inline size_t round_up(size_t value, size_t multiple)
{
    return (value + multiple - 1) / multiple * multiple;
}
