/* Signed 128-bit integers, which compilers for 32-bit processors lack. They are plain values. */
#pragma once

#include <stdint.h>

/* A Wide is in two's complement, so arithmetic is exact whenever the result fits. */
typedef struct Wide {
    uint64_t low, high;
} Wide;

static inline Wide wide_of(int64_t value)
{
    return (Wide){(uint64_t)value, value < 0 ? UINT64_MAX : 0};
}

static inline Wide wide_add(Wide a, Wide b)
{
    uint64_t low = a.low + b.low;
    return (Wide){low, a.high + b.high + (low < a.low)};
}

static inline Wide wide_subtract(Wide a, Wide b)
{
    return (Wide){a.low - b.low, a.high - b.high - (a.low < b.low)};
}

static inline Wide wide_scale(Wide a, int64_t factor)
{
    /* The low words are multiplied by halves, so that no partial product overflows. */
    Wide b = wide_of(factor);
    uint64_t a0 = (uint32_t)a.low, a1 = a.low >> 32;
    uint64_t b0 = (uint32_t)b.low, b1 = b.low >> 32;
    uint64_t first = a1 * b0 + (a0 * b0 >> 32);
    uint64_t second = a0 * b1 + (uint32_t)first;
    uint64_t carried = a1 * b1 + (first >> 32) + (second >> 32);
    return (Wide){a.low * b.low, carried + a.low * b.high + a.high * b.low};
}

/* Returns a · b − c · d. */
static inline Wide wide_cross(int64_t a, int64_t b, int64_t c, int64_t d)
{
    return wide_subtract(wide_scale(wide_of(a), b), wide_scale(wide_of(c), d));
}

static inline int wide_sign(Wide a)
{
    return a.high >> 63 ? -1 : (a.low | a.high) != 0;
}
