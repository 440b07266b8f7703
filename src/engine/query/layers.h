/* Which of a chunk's cells with triangles a ray may pass through, a layer of cells at a time.
 *
 * It errs only towards too many, so floats will do: the triangles are then tested exactly. A line
 * never turns back along any axis, so taking cells by layer, then row, then place, each in the
 * ray's own direction, meets those that it does pass through in order. Pure functions. */
#pragma once

#include "core/mesh.h"

/* Cells are taken as this much larger, which is far above any rounding error. */
#define CELL_MARGIN (1.0F / CELL_UNITS)

enum {
    MAX_LAYER_CELLS =
        4 * CHUNK_CELLS /* a diagonal meets three in a row, and any other fewer in all */
};

/* A ray's part in one chunk, in cells from the chunk's low corner. */
typedef struct ChunkRay {
    float from[3];
    float direction[3];
    float inverse[3]; /* huge where the direction is 0 */
    float length;
} ChunkRay;

/* The bits of the cells that hold anything between two coordinates near the chunk. */
static inline uint32_t cells_between(float a, float b)
{
    /* In integers, which compare with no branch. */
    const int32_t from = (int32_t)(a * CELL_UNITS);
    const int32_t to = (int32_t)(b * CELL_UNITS);
    const int32_t low = CLAMP(MIN(from, to) - 1, 0, CHUNK_UNITS - 1) / CELL_UNITS;
    const int32_t high = CLAMP(MAX(from, to) + 1, 0, CHUNK_UNITS - 1) / CELL_UNITS;
    return UINT32_MAX << low & ~((UINT32_MAX - 1) << high);
}

/* Returns a bit for each row of layer `y` that has such cells, and sets those rows to their bits.
 * Compiled once for each instruction set. */
uint32_t layer_cells_plain(const CellIndex *index, const ChunkRay *ray, int y,
                           uint32_t rows[CHUNK_CELLS]);
uint32_t layer_cells_avx2(const CellIndex *index, const ChunkRay *ray, int y,
                          uint32_t rows[CHUNK_CELLS]);
