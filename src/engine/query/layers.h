/* Finds the cells with triangles that a ray may pass through in a chunk, a layer of cells at a
 * time. These functions keep no state, so any thread may call them.
 *
 * The result may have too many cells but never too few, so floats suffice: the triangles are then
 * tested exactly. A ray never turns back along any axis, so taking cells by layer, then row, then
 * x, each in the ray's own direction, visits the cells that it does pass through in order. */
#pragma once

#include "core/mesh.h"

/* Cells are taken as this much larger, which is far above any rounding error. */
#define CELL_MARGIN (1.0F / CELL_UNITS)

enum {
    MAX_LAYER_CELLS =
        /* a diagonal ray meets three cells in each row, and no ray meets more in all */
        4 * CHUNK_CELLS
};

/* A ray's part in one chunk, in cells from the chunk's low corner. */
typedef struct ChunkRay {
    float from[3];
    float direction[3];
    float inverse[3]; /* huge where the direction is 0 */
    float length;
} ChunkRay;

/* Returns a bit for each cell that overlaps the range between two coordinates near the chunk. */
static inline uint32_t cells_between(float a, float b)
{
    /* Integers are used because they compare with no branch. */
    const int32_t from = (int32_t)(a * CELL_UNITS);
    const int32_t to = (int32_t)(b * CELL_UNITS);
    const int32_t low = CLAMP(MIN(from, to) - 1, 0, CHUNK_UNITS - 1) / CELL_UNITS;
    const int32_t high = CLAMP(MAX(from, to) + 1, 0, CHUNK_UNITS - 1) / CELL_UNITS;
    return UINT32_MAX << low & ~((UINT32_MAX - 1) << high);
}

/* These return a bit for each row of layer `y` in which the ray may meet a cell with triangles, and
 * set those `rows` to the bits of those cells. There is one for each instruction set. */
uint32_t layer_cells_plain(const CellIndex *index, const ChunkRay *ray, int y,
                           uint32_t rows[CHUNK_CELLS]);
uint32_t layer_cells_avx2(const CellIndex *index, const ChunkRay *ray, int y,
                          uint32_t rows[CHUNK_CELLS]);
