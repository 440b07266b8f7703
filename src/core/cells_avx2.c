/* The AVX2 version of cells.c, with the same results.
 *
 * The portable version spends most of its time on mispredicted branches at the end of each row's
 * loop. Here a layer's points or cells that have work are listed first, and one branchless loop
 * runs through them. A cell's vertex numbers are loaded together, 16 bits each, and a byte shuffle
 * makes its triangles. */
#include <immintrin.h>
#include <string.h>

#include "core/cells.h"

/* A point's quad holds the vertex numbers of its edges along x, y, z, and x again. The repeat lets
 * a cell's twelve edges be blended into two vectors. The second vector has the edges that start at
 * an offset in y or in z, but not in both. */
enum {
    X_AGAIN = 3,
    IN_SECOND = 0x80,
};

void cells_prepare_avx2(Cells *cells)
{
    cells_prepare_plain(cells);
    RegularCases table;
    regular_cases_derive(&table);
    for (int solid = 0; solid < REGULAR_CASES; solid++) {
        cells->triangle_counts[solid] = (uint8_t)(table.cases[solid].count / 3);
        for (int byte = 0; byte < 2 * table.cases[solid].count; byte++) {
            CellEdge edge = table.edges[table.cases[solid].edges[byte / 2]];
            int lane = 4 * edge.at[0] + (edge.axis == 0 && edge.at[2] ? X_AGAIN : edge.axis);
            cells->shuffles[solid][byte] =
                (uint8_t)(2 * lane + byte % 2 + (edge.at[1] != edge.at[2]) * IN_SECOND);
        }
    }
    for (unsigned byte = 0; byte < 256; byte++) {
        int count = 0;
        for (unsigned bits = byte; bits; bits &= bits - 1)
            cells->set_bits[byte][count++] = (uint8_t)lowest_bit32(bits);
    }
}

/* A place in a layer is z · QUAD_ROW + x. */
typedef struct Places {
    uint16_t at[CHUNK_POINTS * CHUNK_POINTS + 8];
} Places;

/* Appends the place of each set bit of a row, and returns the new end. */
static inline uint16_t *list_row(const Cells *cells, uint64_t bits, uint32_t z, uint16_t *end)
{
    __m128i first = _mm_set1_epi16((short)(z * QUAD_ROW));
    for (int x = 0; x < CHUNK_CELLS; x += 8) {
        const uint8_t byte = (uint8_t)(bits >> x);
        const __m128i offsets =
            _mm_cvtepu8_epi16(_mm_loadl_epi64((const __m128i *)cells->set_bits[byte]));
        _mm_storeu_si128((__m128i *)end, _mm_add_epi16(first, offsets));
        first = _mm_add_epi16(first, _mm_set1_epi16(8));
        end += _mm_popcnt_u32(byte);
    }
    *end = (uint16_t)(z * QUAD_ROW + CHUNK_CELLS);
    return end + (bits >> CHUNK_CELLS);
}

static inline __m256i load_rows(const uint64_t *rows)
{
    return _mm256_loadu_si256((const __m256i *)rows);
}

/* Returns a bit for each of four rows that is not zero. */
static inline uint64_t nonzero_rows(__m256i rows)
{
    const __m256i is_zero = _mm256_cmpeq_epi64(rows, _mm256_setzero_si256());
    return (uint64_t)_mm256_movemask_pd(_mm256_castsi256_pd(is_zero)) ^ 0xf;
}

/* Which edges start at each point of a row, along x, y and z, and along any of them. */
typedef struct CrossedRows {
    uint64_t along[3][CHUNK_POINTS];
    uint64_t any[CHUNK_POINTS];
} CrossedRows;

/* Returns a bit for each row that has a crossed edge. */
static uint64_t find_crossed(const uint64_t *layer, const uint64_t *above, CrossedRows *crossed)
{
    uint64_t found = 0;
    for (int z = 0; z < CHUNK_CELLS; z += 4) {
        const __m256i rows = load_rows(layer + z);
        const __m256i along[3] = {(rows ^ _mm256_srli_epi64(rows, 1)) &
                                      _mm256_set1_epi64x(UINT32_MAX),
                                  rows ^ load_rows(above + z), rows ^ load_rows(layer + z + 1)};
        const __m256i any = along[0] | along[1] | along[2];
        for (int axis = 0; axis < 3; axis++)
            _mm256_storeu_si256((__m256i *)&crossed->along[axis][z], along[axis]);
        _mm256_storeu_si256((__m256i *)&crossed->any[z], any);
        found |= nonzero_rows(any) << z;
    }
    const uint64_t last = layer[CHUNK_CELLS];
    crossed->along[0][CHUNK_CELLS] = (last ^ last >> 1) & UINT32_MAX;
    crossed->along[1][CHUNK_CELLS] = last ^ above[CHUNK_CELLS];
    crossed->along[2][CHUNK_CELLS] = 0;
    crossed->any[CHUNK_CELLS] = crossed->along[0][CHUNK_CELLS] | crossed->along[1][CHUNK_CELLS];
    return found | (uint64_t)(crossed->any[CHUNK_CELLS] != 0) << CHUNK_CELLS;
}

/* What a point adds, for each set of its crossed edges, which has a bit for each axis. */
typedef struct PointCase {
    uint32_t axes[4]; /* of its edges in turn, each in an Edge's place for it */
    uint64_t quad;    /* for a first vertex of 0 */
    uint64_t count;
} PointCase;

#define POINT_CASE(x, y, z)                                                                        \
    {                                                                                              \
        {((x)   ? 0                                                                                \
          : (y) ? 1                                                                                \
                : 2)                                                                               \
             << 24,                                                                                \
         ((x) && (y) ? 1 : 2) << 24, 2 << 24},                                                     \
            (uint64_t)(x) << 16 | (uint64_t)((x) + (y)) << 32, (x) + (y) + (z)                     \
    }

static const PointCase point_cases[8] = {
    POINT_CASE(0, 0, 0), POINT_CASE(1, 0, 0), POINT_CASE(0, 1, 0), POINT_CASE(1, 1, 0),
    POINT_CASE(0, 0, 1), POINT_CASE(1, 0, 1), POINT_CASE(0, 1, 1), POINT_CASE(1, 1, 1),
};

static uint32_t number_layer(Cells *cells, const SignRows *signs, uint32_t y, Edge *edges,
                             uint32_t first)
{
    CrossedRows crossed;
    Places places;
    uint16_t *end = places.at;
    for (uint64_t rows = find_crossed(signs->at[y], signs->at[MIN(y + 1, CHUNK_CELLS)], &crossed);
         rows; rows = _blsr_u64(rows))
        end = list_row(cells, crossed.any[_tzcnt_u64(rows)], (uint32_t)_tzcnt_u64(rows), end);

    uint64_t count = first;
    uint64_t *quads = cells->vertex_quads[y % 2][0];
    const uint32_t origin = edge_word(0, y, 0);
    for (const uint16_t *place = places.at; place < end; place++) {
        const size_t point = *place;
        const size_t x = point % QUAD_ROW;
        const size_t z = point / QUAD_ROW;
        const PointCase *added =
            &point_cases[(crossed.along[0][z] >> x & 1) + 2 * (crossed.along[1][z] >> x & 1) +
                         4 * (crossed.along[2][z] >> x & 1)];
        const __m128i start = _mm_set1_epi32((int)(origin + x + (z << 16)));
        _mm_storeu_si128((__m128i *)&edges[count],
                         start | _mm_loadu_si128((const __m128i *)added->axes));
        quads[point] = count * 0x0001000100010001 + added->quad;
        count += added->count;
    }
    return (uint32_t)count;
}

static inline __m256i load_two_quads(const uint64_t *quads)
{
    return _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)quads));
}

static inline void emit_cell(const uint64_t *below, const uint64_t *above, const uint8_t *shuffle,
                             uint16_t *out)
{
    __m256i first =
        _mm256_blend_epi16(load_two_quads(below), load_two_quads(above + QUAD_ROW), 0x08);
    __m256i second =
        _mm256_blend_epi16(load_two_quads(above), load_two_quads(below + QUAD_ROW), 0x2a);
    __m256i lanes = _mm256_loadu_si256((const __m256i *)shuffle);
    __m256i indices = _mm256_or_si256(
        _mm256_shuffle_epi8(first, lanes),
        _mm256_shuffle_epi8(second, _mm256_xor_si256(lanes, _mm256_set1_epi8((char)IN_SECOND))));
    _mm256_storeu_si256((__m256i *)out, indices);
}

/* Returns a cell's case, which is the signs of its eight corners. */
static inline uint32_t solid_corners(const uint64_t *below, const uint64_t *above, uint32_t x)
{
    __m256i rows = _mm256_loadu2_m128i((const __m128i *)above, (const __m128i *)below);
    __m256i pairs = _mm256_shuffle_epi32(_mm256_srl_epi64(rows, _mm_cvtsi32_si128((int)x)), 0xa0);
    __m256i signs = _mm256_sllv_epi32(pairs, _mm256_setr_epi32(31, 30, 31, 30, 31, 30, 31, 30));
    return (uint32_t)_mm256_movemask_ps(_mm256_castsi256_ps(signs));
}

/* Fills in a layer's rows of the index. Returns a bit for each that has cells with triangles. */
static uint32_t find_mixed(CellIndex *index, const SignRows *signs, int y)
{
    const uint64_t *below = signs->at[y];
    const uint64_t *above = signs->at[y + 1];
    const __m256i low_halves = _mm256_setr_epi32(0, 2, 4, 6, 0, 0, 0, 0);
    uint32_t found = 0;
    uint32_t starts_solid = 0;
    for (int z = 0; z < CHUNK_CELLS; z += 4) {
        const __m256i rows[4] = {load_rows(below + z), load_rows(below + z + 1),
                                 load_rows(above + z), load_rows(above + z + 1)};
        const __m256i any = rows[0] | rows[1] | rows[2] | rows[3];
        const __m256i all = rows[0] & rows[1] & rows[2] & rows[3];
        const __m256i mixed = (any | _mm256_srli_epi64(any, 1)) &
                              ~(all & _mm256_srli_epi64(all, 1)) & _mm256_set1_epi64x(UINT32_MAX);
        _mm_storeu_si128((__m128i *)&index->rows[y][z],
                         _mm256_castsi256_si128(_mm256_permutevar8x32_epi32(mixed, low_halves)));
        found |= (uint32_t)nonzero_rows(mixed) << z;
        starts_solid |=
            (uint32_t)_mm256_movemask_pd(_mm256_castsi256_pd(_mm256_slli_epi64(rows[0], 63))) << z;
    }
    index->row_starts_solid[y] = starts_solid;
    return found;
}

/* Lists a layer's cells that have triangles, and ranks its rows. Returns how many there are. */
static size_t list_cells(const Cells *cells, const SignRows *signs, int y, Places *places)
{
    CellIndex *index = cells->index;
    uint16_t ranks[2 * CHUNK_CELLS];
    uint16_t *end = places->at;
    uint32_t rows = find_mixed(index, signs, y);
    for (uint32_t next = 0;; rows = _blsr_u32(rows)) {
        /* This ranks every row from `next` on, and the later ones are then ranked again. */
        const __m256i rank = _mm256_set1_epi16((short)(cells->cell_count + (end - places->at)));
        _mm256_storeu_si256((__m256i *)&ranks[next], rank);
        _mm256_storeu_si256((__m256i *)&ranks[next] + 1, rank);
        if (!rows)
            break;
        const uint32_t z = _tzcnt_u32(rows);
        end = list_row(cells, index->rows[y][z], z, end);
        next = z + 1;
    }
    memcpy(index->rank[y], ranks, sizeof index->rank[y]);
    return (size_t)(end - places->at);
}

static void triangulate_layer(Cells *cells, const SignRows *signs, int y)
{
    Places places;
    const size_t listed = list_cells(cells, signs, y, &places);
    const uint64_t *below = signs->at[y];
    const uint64_t *above = signs->at[y + 1];
    const uint64_t *quads_below = cells->vertex_quads[y % 2][0];
    const uint64_t *quads_above = cells->vertex_quads[(y + 1) % 2][0];
    uint32_t *entries = cells->index->cells + cells->cell_count;
    uint16_t *indices = cells->indices;
    size_t triangles = cells->index_count / 3;
    for (size_t i = 0; i < listed; i++) {
        const size_t point = places.at[i];
        const size_t z = point / QUAD_ROW;
        const size_t solid = solid_corners(below + z, above + z, point % QUAD_ROW);
        entries[i] = (uint32_t)(triangles << 8 | solid);
        emit_cell(quads_below + point, quads_above + point, cells->shuffles[solid],
                  indices + 3 * triangles);
        triangles += cells->triangle_counts[solid];
    }
    cells->cell_count += (uint32_t)listed;
    cells->index_count = (uint32_t)(3 * triangles);
}

void cells_triangulate_avx2(Cells *cells, const SignRows *signs, Crossings *crossings)
{
    cells->cell_count = cells->index_count = 0;
    cells->is_narrow = true;
    uint32_t count = number_layer(cells, signs, 0, crossings->edges, 0);
    for (int y = 0; y < CHUNK_CELLS; y++) {
        count = number_layer(cells, signs, (uint32_t)y + 1, crossings->edges, count);
        triangulate_layer(cells, signs, y);
    }
    crossings->count = count;
    if (count > UINT16_MAX)
        cells_triangulate_plain(cells, signs, crossings);
}

void write_positions_avx2(const Crossings *crossings, uint16_t *positions)
{
    const __m256i drop_axes = _mm256_broadcastsi128_si256(
        _mm_setr_epi8(0, 1, 2, 3, 4, 5, 8, 9, 10, 11, 12, 13, -1, -1, -1, -1));
    size_t i = 0;
    /* Each store overruns into the next vertex, so the last few vertices are left to the plain
     * code. */
    for (; i + 5 <= crossings->count; i += 4) {
        __m256i edges = _mm256_cvtepu8_epi16(_mm_loadu_si128((__m128i *)&crossings->edges[i]));
        __m256i steps = _mm256_cvtepu16_epi64(_mm_loadl_epi64((__m128i *)&crossings->steps[i]));
        __m256i along = _mm256_sllv_epi64(_mm256_add_epi64(steps, steps),
                                          _mm256_slli_epi64(_mm256_srli_epi64(edges, 48), 4));
        __m256i points = _mm256_mullo_epi16(_mm256_sub_epi16(edges, _mm256_set1_epi16(EDGE_ORIGIN)),
                                            _mm256_set1_epi16(CELL_UNITS));
        _mm256_storeu2_m128i((__m128i *)&positions[3 * i + 6], (__m128i *)&positions[3 * i],
                             _mm256_shuffle_epi8(_mm256_add_epi16(points, along), drop_axes));
    }
    Crossings rest = {.edges = crossings->edges + i,
                      .steps = crossings->steps + i,
                      .count = crossings->count - i};
    write_positions_plain(&rest, positions + 3 * i);
}
