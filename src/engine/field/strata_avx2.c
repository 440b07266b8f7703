/* The AVX2 version of strata_materials(), with the same results. */
#include <string.h>

#include "base/material.h"
#include "engine/field/edges_avx2.h"
#include "engine/field/strata.h"

static inline __m256 load_at(const float *values, __m256i indices)
{
    int32_t at[CROSSING_BATCH];
    _mm256_storeu_si256((__m256i *)at, indices);
    return load_each(values, at);
}

static inline __m256i load_covers(const Cover *covers, __m256i indices)
{
    int32_t at[CROSSING_BATCH];
    uint16_t found[CROSSING_BATCH];
    _mm256_storeu_si256((__m256i *)at, indices);
    for (int i = 0; i < CROSSING_BATCH; i++)
        memcpy(&found[i], &covers[at[i]], sizeof *covers);
    return _mm256_cvtepu16_epi32(_mm_setr_epi16((short)found[0], (short)found[1], (short)found[2],
                                                (short)found[3], (short)found[4], (short)found[5],
                                                (short)found[6], (short)found[7]));
}

static inline __m256i is_below(__m256 a, __m256 b)
{
    return _mm256_castps_si256(_mm256_cmp_ps(a, b, _CMP_LT_OQ));
}

size_t strata_materials_avx2(StrataDepths depths, const Samples *samples, EdgePoints points,
                             uint8_t *materials)
{
    const int32_t stride[3] = {1, samples->stride[1], samples->stride[2]};
    const int32_t column_stride[3] = {1, 0, stride[2]};
    const __m256i steps = _mm256_setr_epi32(1, stride[1], stride[2], 0, 0, 0, 0, 0);
    const __m256i column_steps = _mm256_setr_epi32(1, 0, stride[2], 0, 0, 0, 0, 0);
    const float *values = samples->ground;
    const Cover *covers = columns_of(samples)->cover;
    size_t i = 0;
    for (; i + CROSSING_BATCH <= points.count; i += CROSSING_BATCH) {
        const __m256i edges = _mm256_loadu_si256((const __m256i *)&points.edges[i]);
        const __m256 t = _mm256_loadu_ps(&points.fractions[i]);
        const __m256i axes = _mm256_srli_epi32(edges, 24);
        const __m256i starts = edge_starts(edges, stride);
        const __m256 a = load_at(values, starts);
        const __m256 b =
            load_at(values, _mm256_add_epi32(starts, _mm256_permutevar8x32_epi32(steps, axes)));
        const __m256 ground = a + (b - a) * t;

        const __m256i nearer_end = _mm256_and_si256(
            is_below(_mm256_set1_ps(0.5F), t), _mm256_permutevar8x32_epi32(column_steps, axes));
        const __m256i cover =
            load_covers(covers, _mm256_add_epi32(edge_starts(edges, column_stride), nearer_end));
        __m256i material = _mm256_and_si256(cover, _mm256_set1_epi32(UINT8_MAX));
        material = _mm256_blendv_epi8(material, _mm256_srli_epi32(cover, 8),
                                      is_below(ground, _mm256_set1_ps(depths.top)));
        material = _mm256_blendv_epi8(material, _mm256_set1_epi32(MATERIAL_ROCK),
                                      is_below(ground, _mm256_set1_ps(depths.soil)));
        const __m128i halves = _mm_packus_epi32(_mm256_castsi256_si128(material),
                                                _mm256_extracti128_si256(material, 1));
        _mm_storel_epi64((__m128i *)&materials[i], _mm_packus_epi16(halves, halves));
    }
    return i;
}
