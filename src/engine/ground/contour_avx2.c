/* The AVX2 version of contour.c. It does the same operations in the same order, on eight lanes,
 * so its results are the same to the last bit. */
#include "engine/field/edges_avx2.h"
#include "engine/ground/contour.h"

static inline __m256 is_negative(__m256 values)
{
    return _mm256_cmp_ps(values, _mm256_setzero_ps(), _CMP_LT_OQ);
}

/* Returns the signs of 32 values. Packing leaves them in fours, which a permute puts in order. */
static inline uint32_t solid_bits(const float *values)
{
    __m256i solid[4];
    for (size_t i = 0; i < 4; i++)
        solid[i] = _mm256_castps_si256(is_negative(_mm256_loadu_ps(values + 8 * i)));
    const __m256i bytes = _mm256_packs_epi16(_mm256_packs_epi32(solid[0], solid[1]),
                                             _mm256_packs_epi32(solid[2], solid[3]));
    return (uint32_t)_mm256_movemask_epi8(
        _mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7)));
}

void find_signs_avx2(const Samples *samples, SignRows *signs)
{
    const ptrdiff_t row_step = samples->stride[2];
    for (int y = 0; y < CHUNK_POINTS; y++) {
        const float *row = samples->value + samples_index(samples, APRON, y + APRON, APRON);
        for (int z = 0; z < CHUNK_POINTS; z++, row += row_step)
            signs->at[y][z] = solid_bits(row) | (uint64_t)(row[32] < 0) << 32;
    }
}

/* Returns the signs of 64 values that are `step` apart, which is 1 or 3. */
static inline uint64_t signs_along(const float *values, ptrdiff_t step)
{
    if (step == 1)
        return solid_bits(values) | (uint64_t)solid_bits(values + 32) << 32;
    /* Of each run of 32 values, every third is wanted. */
    const uint32_t thirds = 0x49249249;
    uint64_t bits = 0;
    for (int half = 0; half < 2; half++, values += 96) {
        const uint32_t found = _pext_u32(solid_bits(values), thirds) |
                               _pext_u32(solid_bits(values + 32), thirds << 1) << 11 |
                               _pext_u32(solid_bits(values + 64), thirds << 2) << 22;
        bits |= (uint64_t)found << 32 * half;
    }
    return bits;
}

/* Exchanges the rows and columns of a square of bits, by swapping ever smaller blocks. */
static void transpose(uint64_t rows[64])
{
    uint64_t low = UINT32_MAX;
    for (int size = 32; size > 0; size /= 2, low ^= low << size) {
        for (int first = 0; first < 64; first += 2 * size) {
            for (int i = first; i < first + size; i++) {
                const uint64_t differing = (rows[i] >> size ^ rows[i + size]) & low;
                rows[i] ^= differing << size;
                rows[i + size] ^= differing;
            }
        }
    }
}

/* It reads along whichever of u and v lies closer in memory. */
void find_face_signs_avx2(const Samples *samples, int face, FaceSigns *signs)
{
    const ptrdiff_t u_step = samples->stride[face_u_axis(face)];
    const ptrdiff_t v_step = samples->stride[face_v_axis(face)];
    const float *first = samples->value + samples_index(samples, APRON, APRON, APRON);
    uint64_t rows[FACE_POINTS];
    for (int i = 0; i < 64; i++)
        rows[i] = signs_along(first + i * MAX(u_step, v_step), MIN(u_step, v_step));
    if (v_step < u_step)
        transpose(rows);
    rows[64] = 0;
    for (int u = 63; u >= 0; u--)
        rows[64] = 2 * rows[64] + (first[64 * v_step + u * u_step] < 0);
    for (int v = 0; v < FACE_POINTS; v++)
        signs->rows[v] = (FaceRow){rows[v], first[v * v_step + 64 * u_step] < 0};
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
