/* Reads samples at eight edges at once. Only files that are built for AVX2 may include this. */
#pragma once

#include <immintrin.h>
#include <stdint.h>

/* This avoids the gather instruction, which is slow on many processors. */
static inline __m256 load_each(const float *values, const int32_t at[8])
{
    __m256 lanes[8];
    for (int i = 0; i < 8; i++)
        lanes[i] = _mm256_broadcast_ss(values + at[i]);
    __m256 low = _mm256_blend_ps(_mm256_blend_ps(lanes[0], lanes[1], 0x02),
                                 _mm256_blend_ps(lanes[2], lanes[3], 0x08), 0x0c);
    __m256 high = _mm256_blend_ps(_mm256_blend_ps(lanes[4], lanes[5], 0x20),
                                  _mm256_blend_ps(lanes[6], lanes[7], 0x80), 0xc0);
    return _mm256_blend_ps(low, high, 0xf0);
}

/* Returns the index of the point that each Edge starts at. */
static inline __m256i edge_starts(__m256i edges, const int32_t stride[3])
{
    __m256i x_and_z = _mm256_and_si256(edges, _mm256_set1_epi32(0x00ff00ff));
    __m256i y = _mm256_and_si256(_mm256_srli_epi32(edges, 8), _mm256_set1_epi32(0xff));
    return _mm256_add_epi32(_mm256_madd_epi16(x_and_z, _mm256_set1_epi32(stride[2] << 16 | 1)),
                            _mm256_madd_epi16(y, _mm256_set1_epi32(stride[1])));
}
