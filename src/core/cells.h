/* Triangulates a chunk's regular cells: from signs to crossed edges and triangles. cells.c is the
 * portable version, and cells_avx2.c gives the same results faster. A Mesher owns the Cells, and
 * uses them on its thread. */
#pragma once

#include "core/cases.h"
#include "core/crossings.h"
#include "core/mesh.h"

enum {
    MAX_CELLS = CHUNK_CELLS * CHUNK_CELLS * CHUNK_CELLS,
    MAX_CELL_INDICES = 15,
    QUAD_ROW = 64, /* the power of two that holds a row of points */
};

/* A regular case, with each edge as an offset from its cell's position in `vertex_at`. */
typedef struct CellCase {
    uint16_t slots[MAX_CELL_INDICES];
    uint16_t count;
} CellCase;

typedef struct Cells {
    uint32_t cell_count; /* counts only the cells that have triangles */
    uint32_t index_count;
    CellIndex *index; /* the mesher fills in its clusters and layers */
    void *indices;    /* has room for one spare index */
    bool is_narrow;   /* they are uint16_t, as the AVX2 version writes them; else uint32_t */

    CellCase cases[REGULAR_CASES];
    uint32_t vertex_at[CHUNK_POINTS][CHUNK_POINTS][2][4]; /* [z][x][y % 2][axis] */

    /* The AVX2 version uses these in place of the cases' slots and `vertex_at`. */
    uint8_t shuffles[REGULAR_CASES][2 * (MAX_CELL_INDICES + 1)];
    uint8_t triangle_counts[REGULAR_CASES];
    uint64_t vertex_quads[2][CHUNK_POINTS][QUAD_ROW]; /* [y % 2][z][x] */
    uint8_t set_bits[256][8];                         /* of each byte, lowest first */
} Cells;

/* These fill in the case tables. Call one of them once, before triangulating. */
void cells_prepare_plain(Cells *cells);
void cells_prepare_avx2(Cells *cells);

/* Lists the crossed edges, in the order of their vertices, and the triangles of every cell. */
void cells_triangulate_plain(Cells *cells, const SignRows *signs, Crossings *crossings);
void cells_triangulate_avx2(Cells *cells, const SignRows *signs, Crossings *crossings);

/* Writes the three coordinates of each crossing of a chunk, in position units. */
void write_positions_plain(const Crossings *crossings, uint16_t *positions);
void write_positions_avx2(const Crossings *crossings, uint16_t *positions);

/* Returns a word in which bit x is set if cell x of the row has both solid and air corners. */
static inline uint32_t mixed_cells(const uint64_t *below, const uint64_t *above)
{
    uint64_t any = below[0] | below[1] | above[0] | above[1];
    uint64_t all = below[0] & below[1] & above[0] & above[1];
    return (uint32_t)((any | any >> 1) & ~(all & all >> 1));
}

/* Returns the bytes of the Edge along x from this point, as a word. */
static inline uint32_t edge_word(uint32_t x, uint32_t y, uint32_t z)
{
    return (x + EDGE_ORIGIN) | (y + EDGE_ORIGIN) << 8 | (z + EDGE_ORIGIN) << 16;
}
