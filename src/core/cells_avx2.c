/* The AVX2 version of cells.c, with the same results.
 *
 * The portable version spends most of its time on mispredicted branches at the end of each row's
 * loop. Here the rows that have work are listed first, and one branchless loop runs through a whole
 * layer. A cell's vertex numbers are loaded together, 16 bits each, and a byte shuffle makes its
 * triangles. */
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
        for (int byte = 0; byte < 2 * table.cases[solid].count; byte++) {
            CellEdge edge = table.edges[table.cases[solid].edges[byte / 2]];
            int lane = 4 * edge.at[0] + (edge.axis == 0 && edge.at[2] ? X_AGAIN : edge.axis);
            cells->shuffles[solid][byte] =
                (uint8_t)(2 * lane + byte % 2 + (edge.at[1] != edge.at[2]) * IN_SECOND);
        }
    }
}

/* The non-zero rows of a layer, in order, each with its z. */
typedef struct BitList {
    uint64_t bits[CHUNK_POINTS + 1];
    uint32_t z[CHUNK_POINTS + 1];
} BitList;

/* Clears the lowest bit, and moves on to the next row if that was the last. */
static inline uint64_t next_bit(const BitList *list, size_t *row, uint64_t bits)
{
    uint64_t following = list->bits[*row + 1];
    bits = _blsr_u64(bits);
    *row += bits == 0;
    return bits | (following & -(uint64_t)(bits == 0));
}

static uint32_t number_layer(Cells *cells, const SignRows *signs, uint32_t y, Edge *edges,
                             uint32_t count)
{
    const uint64_t *layer = signs->at[y];
    const uint64_t *above = signs->at[MIN(y + 1, CHUNK_CELLS)];
    uint64_t crossed[3][CHUNK_POINTS];
    uint64_t any[CHUNK_POINTS];
    for (int z = 0; z < CHUNK_CELLS; z++)
        crossed[2][z] = layer[z] ^ layer[z + 1];
    crossed[2][CHUNK_CELLS] = 0;
    for (int z = 0; z < CHUNK_POINTS; z++) {
        crossed[0][z] = (layer[z] ^ layer[z] >> 1) & UINT32_MAX;
        crossed[1][z] = layer[z] ^ above[z];
        any[z] = crossed[0][z] | crossed[1][z] | crossed[2][z];
    }
    BitList list;
    size_t rows = 0;
    for (uint32_t z = 0; z < CHUNK_POINTS; z++) {
        list.bits[rows] = any[z];
        list.z[rows] = z;
        rows += any[z] != 0;
    }
    list.bits[rows] = 0;

    size_t row = 0;
    for (uint64_t bits = list.bits[0]; bits; bits = next_bit(&list, &row, bits)) {
        uint32_t x = (uint32_t)_tzcnt_u64(bits);
        uint32_t z = list.z[row];
        uint64_t quad = (uint64_t)count << 16 * X_AGAIN;
        for (uint32_t axis = 0; axis < 3; axis++) {
            uint32_t edge = edge_word(x, y, z) | axis << 24;
            memcpy(&edges[count], &edge, sizeof edge);
            quad |= (uint64_t)count << 16 * axis;
            count += crossed[axis][z] >> x & 1;
        }
        cells->vertex_quads[y % 2][z][x] = quad;
    }
    return count;
}

static inline __m256i load_two_quads(const uint64_t *quads)
{
    return _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)quads));
}

static inline void emit_cell(const uint64_t *below, const uint64_t *above, const uint8_t *shuffle,
                             uint32_t *out)
{
    __m256i first =
        _mm256_blend_epi16(load_two_quads(below), load_two_quads(above + CHUNK_POINTS), 0x08);
    __m256i second =
        _mm256_blend_epi16(load_two_quads(above), load_two_quads(below + CHUNK_POINTS), 0x2a);
    __m256i lanes = _mm256_loadu_si256((const __m256i *)shuffle);
    __m256i indices = _mm256_or_si256(
        _mm256_shuffle_epi8(first, lanes),
        _mm256_shuffle_epi8(second, _mm256_xor_si256(lanes, _mm256_set1_epi8((char)IN_SECOND))));
    _mm256_storeu_si256((__m256i *)out, _mm256_cvtepu16_epi32(_mm256_castsi256_si128(indices)));
    _mm256_storeu_si256((__m256i *)out + 1,
                        _mm256_cvtepu16_epi32(_mm256_extracti128_si256(indices, 1)));
}

/* Returns a cell's case, which is the signs of its eight corners. */
static inline uint32_t solid_corners(const uint64_t *below, const uint64_t *above, uint32_t x)
{
    __m256i rows = _mm256_loadu2_m128i((const __m128i *)above, (const __m128i *)below);
    __m256i pairs = _mm256_shuffle_epi32(_mm256_srl_epi64(rows, _mm_cvtsi32_si128((int)x)), 0xa0);
    __m256i signs = _mm256_sllv_epi32(pairs, _mm256_setr_epi32(31, 30, 31, 30, 31, 30, 31, 30));
    return (uint32_t)_mm256_movemask_ps(_mm256_castsi256_ps(signs));
}

static void list_cells(const Cells *cells, const SignRows *signs, int y, BitList *list)
{
    uint32_t mixed[CHUNK_CELLS];
    uint32_t starts_solid = 0;
    for (uint32_t z = 0; z < CHUNK_CELLS; z++) {
        mixed[z] = mixed_cells(&signs->at[y][z], &signs->at[y + 1][z]);
        starts_solid |= (uint32_t)(signs->at[y][z] & 1) << z;
    }
    memcpy(cells->index->rows[y], mixed, sizeof mixed);
    cells->index->row_starts_solid[y] = starts_solid;

    uint16_t *ranks = cells->index->rank[y];
    uint32_t rank = cells->cell_count;
    size_t rows = 0;
    for (uint32_t z = 0; z < CHUNK_CELLS; z++) {
        ranks[z] = (uint16_t)rank;
        rank += (uint32_t)_mm_popcnt_u32(mixed[z]);
        list->bits[rows] = mixed[z];
        list->z[rows] = z;
        rows += mixed[z] != 0;
    }
    list->bits[rows] = 0;
}

static void triangulate_layer(Cells *cells, const SignRows *signs, int y)
{
    BitList list;
    list_cells(cells, signs, y, &list);
    uint32_t *entry = cells->index->cells + cells->cell_count;
    uint32_t *indices = cells->indices;
    uint32_t count = cells->index_count;
    size_t row = 0;
    for (uint64_t bits = list.bits[0]; bits; bits = next_bit(&list, &row, bits)) {
        uint32_t x = (uint32_t)_tzcnt_u64(bits);
        uint32_t z = list.z[row];
        uint32_t solid = solid_corners(&signs->at[y][z], &signs->at[y + 1][z], x);
        *entry++ = count / 3 << 8 | solid;
        emit_cell(&cells->vertex_quads[y % 2][z][x], &cells->vertex_quads[(y + 1) % 2][z][x],
                  cells->shuffles[solid], indices + count);
        count += cells->cases[solid].count;
    }
    cells->cell_count = (uint32_t)(entry - cells->index->cells);
    cells->index_count = count;
}

void cells_triangulate_avx2(Cells *cells, const SignRows *signs, Crossings *crossings)
{
    cells->cell_count = cells->index_count = 0;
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
