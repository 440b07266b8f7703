/* SIMD vectors of floats, with eight lanes in an AVX2 build and four elsewhere. They are plain
 * values. Every operation is exactly rounded in each lane, so the width changes no result. */
#pragma once

#include <math.h>
#include <stdint.h>
#include <string.h>

#include "core/vec3.h"

#ifdef BUILDING_AVX2
#include <immintrin.h>
#define LANES 8
#else
#define LANES 4
#endif

#define MAX_LANES 8

typedef float Lanes __attribute__((vector_size(4 * LANES)));
/* also the type of a comparison */
typedef int32_t IntLanes __attribute__((vector_size(4 * LANES)));
typedef uint32_t BitLanes __attribute__((vector_size(4 * LANES)));

static inline Lanes lanes_of(float value)
{
    return value - (Lanes){0};
}

static inline Lanes lanes_load(const void *from)
{
    Lanes lanes;
    memcpy(&lanes, from, sizeof lanes);
    return lanes;
}

static inline void lanes_store(float *to, Lanes lanes)
{
    memcpy(to, &lanes, sizeof lanes);
}

static inline IntLanes ints_select(IntLanes condition, IntLanes yes, IntLanes no)
{
    return (condition & yes) | (~condition & no);
}

static inline Lanes lanes_select(IntLanes condition, Lanes yes, Lanes no)
{
#ifdef BUILDING_AVX2
    return _mm256_blendv_ps(no, yes, (Lanes)condition);
#else
    return (Lanes)ints_select(condition, (IntLanes)yes, (IntLanes)no);
#endif
}

/* Returns one bit for each lane of a condition. */
static inline uint32_t lanes_bits(IntLanes condition)
{
#ifdef BUILDING_AVX2
    return (uint32_t)_mm256_movemask_ps((Lanes)condition);
#else
    condition &= (IntLanes){1, 2, 4, 8};
    return (uint32_t)(condition[0] | condition[1] | condition[2] | condition[3]);
#endif
}

static inline Lanes lanes_min(Lanes a, Lanes b)
{
#ifdef BUILDING_AVX2
    return _mm256_min_ps(a, b);
#else
    return lanes_select(a < b, a, b);
#endif
}

static inline Lanes lanes_max(Lanes a, Lanes b)
{
#ifdef BUILDING_AVX2
    return _mm256_max_ps(a, b);
#else
    return lanes_select(a > b, a, b);
#endif
}

static inline Lanes lanes_sqrt(Lanes lanes)
{
#ifdef BUILDING_AVX2
    return _mm256_sqrt_ps(lanes);
#else
    return (Lanes){sqrtf(lanes[0]), sqrtf(lanes[1]), sqrtf(lanes[2]), sqrtf(lanes[3])};
#endif
}

static inline Lanes lanes_clamp(Lanes lanes, float low, float high)
{
    return lanes_min(lanes_max(lanes, lanes_of(low)), lanes_of(high));
}

static inline Lanes lanes_lerp(Lanes a, Lanes b, Lanes t)
{
    return a + (b - a) * t;
}

/* Returns the least of `low`'s lanes, and the greatest of `high`'s. */
static inline Range range_of_lanes(Lanes low, Lanes high)
{
#ifdef BUILDING_AVX2
    low = lanes_min(low, _mm256_permute2f128_ps(low, low, 1));
    high = lanes_max(high, _mm256_permute2f128_ps(high, high, 1));
#endif
    return (Range){MIN(MIN(low[0], low[1]), MIN(low[2], low[3])),
                   MAX(MAX(high[0], high[1]), MAX(high[2], high[3]))};
}

/* Returns the least and the greatest of one or more values. */
static inline Range range_of(const float *values, int count)
{
    Lanes low = count < LANES ? lanes_of(values[0]) : lanes_load(values + count - LANES);
    for (int i = 1; count < LANES && i < count; i++)
        low[i] = values[i];
    Lanes high = low;
    for (int i = 0; i + LANES < count; i += LANES) {
        low = lanes_min(low, lanes_load(values + i));
        high = lanes_max(high, lanes_load(values + i));
    }
    return range_of_lanes(low, high);
}
