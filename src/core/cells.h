/* Regular cells: from signs to crossed edges and triangles. cells.c has the plain form, and
 * cells_avx2.c its twin. */
#pragma once

#include "core/cases.h"
#include "core/crossings.h"
#include "core/mesh.h"

enum {
    MAX_CELLS = CHUNK_CELLS * CHUNK_CELLS * CHUNK_CELLS,
    MAX_CELL_INDICES = 15,
};

/* A regular case, with each edge as an offset from its cell's place in `vertex_at`. */
typedef struct CellCase {
    uint16_t slots[MAX_CELL_INDICES];
    uint16_t count;
} CellCase;

typedef struct Cells {
    uint32_t cell_count; /* of those with triangles */
    uint32_t index_count;
    CellIndex *index;  /* all but its clusters */
    uint32_t *indices; /* with room for one more */

    CellCase cases[REGULAR_CASES];
    uint32_t vertex_at[CHUNK_POINTS][CHUNK_POINTS][2][4]; /* [z][x][y % 2][axis] */

    /* The twin's forms of those two. */
    uint8_t shuffles[REGULAR_CASES][2 * (MAX_CELL_INDICES + 1)];
    uint64_t vertex_quads[2][CHUNK_POINTS][CHUNK_POINTS]; /* [y % 2][z][x] */
} Cells;

/* Once, before the first of the next. */
void cells_prepare_plain(Cells *cells);
void cells_prepare_avx2(Cells *cells);

/* Lists the crossed edges, in the order of their vertices, and the triangles of every cell. */
void cells_triangulate_plain(Cells *cells, const SignRows *signs, Crossings *crossings);
void cells_triangulate_avx2(Cells *cells, const SignRows *signs, Crossings *crossings);

/* Writes the three coordinates of each crossing of a chunk, in position units. */
void write_positions_plain(const Crossings *crossings, uint16_t *positions);
void write_positions_avx2(const Crossings *crossings, uint16_t *positions);

/* Bit x: that cell of the row has corners of both kinds. */
static inline uint32_t mixed_cells(const uint64_t *below, const uint64_t *above)
{
    uint64_t any = below[0] | below[1] | above[0] | above[1];
    uint64_t all = below[0] & below[1] & above[0] & above[1];
    return (uint32_t)((any | any >> 1) & ~(all & all >> 1));
}

/* An Edge along x, as a word. */
static inline uint32_t edge_word(uint32_t x, uint32_t y, uint32_t z)
{
    return (x + EDGE_ORIGIN) | (y + EDGE_ORIGIN) << 8 | (z + EDGE_ORIGIN) << 16;
}
