/* The AVX2 version of contour.c. It does the same operations in the same order, on eight lanes,
 * so its results are the same to the last bit. */
#include <immintrin.h>

#include "engine/ground/contour.h"

static inline __m256 is_negative(__m256 values)
{
    return _mm256_cmp_ps(values, _mm256_setzero_ps(), _CMP_LT_OQ);
}

static inline uint64_t solid_bits(const float *values)
{
    return (uint64_t)_mm256_movemask_ps(is_negative(_mm256_loadu_ps(values)));
}

void find_signs_avx2(const Samples *samples, SignRows *signs)
{
    for (int y = 0; y < CHUNK_POINTS; y++) {
        const float *row = samples->value + samples_index(samples, APRON, y + APRON, APRON);
        for (int z = 0; z < CHUNK_POINTS; z++, row += samples->stride[2]) {
            signs->at[y][z] = solid_bits(row) | solid_bits(row + 8) << 8 |
                              solid_bits(row + 16) << 16 | solid_bits(row + 24) << 24 |
                              (uint64_t)(row[32] < 0) << 32;
        }
    }
}

/* The values at x − 1, x and x + 1 around eight points. */
typedef struct Triple {
    __m256 before, at, after;
} Triple;

static inline __m256 load_pair(const float *low, const float *high)
{
    return _mm256_insertf128_ps(_mm256_castps128_ps256(_mm_loadu_ps(low)), _mm_loadu_ps(high), 1);
}

/* Eight short loads and a transpose cost less than three gathers. */
static inline Triple load_along_x(const float *values, const int32_t at[8])
{
    values--;
    __m256 a = load_pair(values + at[0], values + at[4]);
    __m256 b = load_pair(values + at[1], values + at[5]);
    __m256 c = load_pair(values + at[2], values + at[6]);
    __m256 d = load_pair(values + at[3], values + at[7]);
    __m256 ab = _mm256_unpacklo_ps(a, b);
    __m256 cd = _mm256_unpacklo_ps(c, d);
    return (Triple){
        _mm256_shuffle_ps(ab, cd, 0x44),
        _mm256_shuffle_ps(ab, cd, 0xee),
        _mm256_shuffle_ps(_mm256_unpackhi_ps(a, b), _mm256_unpackhi_ps(c, d), 0x44),
    };
}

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

typedef struct Ends {
    __m256 value;
    __m256 gradient[3];
} Ends;

static inline Ends load_ends(const Samples *samples, __m256i indices)
{
    int32_t at[8];
    _mm256_storeu_si256((__m256i *)at, indices);
    Triple x = load_along_x(samples->value, at);
    Ends ends = {x.at, {x.after - x.before}};
    for (int axis = 1; axis < 3; axis++) {
        ends.gradient[axis] = load_each(samples->value + samples->stride[axis], at) -
                              load_each(samples->value - samples->stride[axis], at);
    }
    return ends;
}

static inline __m256 magnitude(__m256 values)
{
    return _mm256_andnot_ps(_mm256_set1_ps(-0.0F), values);
}

static inline __m256i encode_half(__m256 own, __m256 other, __m256 folded)
{
    __m256 flipped =
        _mm256_or_ps(magnitude(1 - magnitude(other)), _mm256_and_ps(own, _mm256_set1_ps(-0.0F)));
    __m256i rounded = _mm256_cvtps_epi32(_mm256_blendv_ps(own, flipped, folded) * 127);
    return _mm256_and_si256(rounded, _mm256_set1_epi32(0xff));
}

static inline __m256i encode_normals(const __m256 gradient[3])
{
    __m256 sum = magnitude(gradient[0]) + magnitude(gradient[1]) + magnitude(gradient[2]);
    __m256 u = gradient[0] / sum;
    __m256 v = gradient[1] / sum;
    __m256 folded = is_negative(gradient[2]);
    return _mm256_or_si256(encode_half(u, v, folded),
                           _mm256_slli_epi32(encode_half(v, u, folded), 8));
}

static inline void store_u16(void *out, __m256i values)
{
    _mm_storeu_si128(
        out, _mm_packus_epi32(_mm256_castsi256_si128(values), _mm256_extracti128_si256(values, 1)));
}

static inline __m256i edge_starts(__m256i edges, const int32_t stride[3])
{
    __m256i x_and_z = _mm256_and_si256(edges, _mm256_set1_epi32(0x00ff00ff));
    __m256i y = _mm256_and_si256(_mm256_srli_epi32(edges, 8), _mm256_set1_epi32(0xff));
    return _mm256_add_epi32(_mm256_madd_epi16(x_and_z, _mm256_set1_epi32(stride[2] << 16 | 1)),
                            _mm256_madd_epi16(y, _mm256_set1_epi32(stride[1])));
}

void place_crossings_avx2(Samples *samples, Crossings *crossings)
{
    const int32_t *stride = samples->stride;
    const __m256i strides = _mm256_setr_epi32(stride[0], stride[1], stride[2], 0, 0, 0, 0, 0);
    for (size_t i = crossings->count; i % CROSSING_BATCH != 0; i++)
        crossings->edges[i] = crossings->edges[0];

    for (size_t i = 0; i < crossings->count; i += CROSSING_BATCH) {
        __m256i edges = _mm256_loadu_si256((const __m256i *)&crossings->edges[i]);
        __m256i axes = _mm256_srli_epi32(edges, 24);
        __m256i starts = edge_starts(edges, stride);
        Ends a = load_ends(samples, starts);
        Ends b = load_ends(samples,
                           _mm256_add_epi32(starts, _mm256_permutevar8x32_epi32(strides, axes)));
        __m256 rise = b.value - a.value;
        __m256 t = a.value / (a.value - b.value);

        __m256 gradient[3];
        for (int axis = 0; axis < 3; axis++) {
            __m256 blended = a.gradient[axis] + (b.gradient[axis] - a.gradient[axis]) * t;
            __m256 wrong = _mm256_or_ps(_mm256_cmp_ps(blended, _mm256_setzero_ps(), _CMP_EQ_OQ),
                                        _mm256_xor_ps(is_negative(blended), is_negative(rise)));
            __m256 along = _mm256_castsi256_ps(_mm256_cmpeq_epi32(axes, _mm256_set1_epi32(axis)));
            gradient[axis] = _mm256_blendv_ps(blended, rise + rise, _mm256_and_ps(wrong, along));
        }

        __m256i steps =
            _mm256_max_epi32(_mm256_cvtps_epi32(t * (float)EDGE_STEPS), _mm256_set1_epi32(1));
        _mm256_storeu_ps(&samples->fractions[i], t);
        store_u16(&crossings->steps[i], _mm256_min_epi32(steps, _mm256_set1_epi32(EDGE_STEPS - 1)));
        store_u16(&crossings->normals[2 * i], encode_normals(gradient));
    }
}
