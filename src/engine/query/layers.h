/* Finds the cells with triangles that a ray may pass through in a chunk, a layer of cells at a
 * time. These functions keep no state, so any thread may call them.
 *
 * The result may have too many cells but never too few, so floats suffice: the triangles are then
 * tested exactly. A ray never turns back along any axis, so taking cells by layer, then row, then
 * x, each in the ray's own direction, visits the cells that it does pass through in order. */
#pragma once

#include "engine/field/lanes.h"
#include "engine/query/chunk_walk.h"

/* Cells are taken as this much larger, which is far above any rounding error. */
#define CELL_MARGIN (1.0F / CELL_UNITS)

/* Returns a bit for each cell that overlaps the range between two coordinates near the chunk.
 * They are in position units, since integers compare with no branch. */
static inline uint32_t cells_between(int32_t from, int32_t to)
{
    const unsigned below =
        (unsigned)(MIN(from, to) - 1 + CELL_UNITS) / CELL_UNITS; /* each is one too high */
    const unsigned above = (unsigned)(MAX(from, to) + 1 + CELL_UNITS) / CELL_UNITS;
    return (uint32_t)((((uint64_t)2 << above) - ((uint64_t)1 << below)) >> 1);
}

static const float counting[MAX_LANES] = {0, 1, 2, 3, 4, 5, 6, 7};

typedef struct LaneRanges {
    Lanes in, out;
} LaneRanges;

/* Narrows each lane's range to where the ray is within `width` cells from `cell` along one axis. */
static inline LaneRanges within(LaneRanges t, const ChunkRay *ray, int axis, Lanes cell,
                                float width)
{
    Lanes a = (cell - (ray->from[axis] + CELL_MARGIN)) * ray->inverse[axis];
    Lanes b = (cell - (ray->from[axis] - width - CELL_MARGIN)) * ray->inverse[axis];
    return (LaneRanges){lanes_max(t.in, lanes_min(a, b)), lanes_min(t.out, lanes_max(a, b))};
}

static inline BitLanes cell_at(Lanes coordinate)
{
    return (BitLanes) __builtin_convertvector(lanes_clamp(coordinate, 0, CHUNK_CELLS - 1),
                                              IntLanes);
}

/* Returns a bit for each run of 2^shift cells along x that the ray meets in each lane's range. */
static inline BitLanes bits_along_x(const ChunkRay *ray, LaneRanges t, int shift)
{
    const BitLanes ones = ~(BitLanes){0};
    const Lanes a = ray->from[0] + ray->direction[0] * t.in;
    const Lanes b = ray->from[0] + ray->direction[0] * t.out;
    return (BitLanes)(t.in <= t.out) & ones << (cell_at(lanes_min(a, b) - CELL_MARGIN) >> shift) &
           ~((ones - 1) << (cell_at(lanes_max(a, b) + CELL_MARGIN) >> shift));
}

/* Returns a bit for each column of clusters that the ray passes through, as in a CellIndex. */
static inline uint64_t clusters_under(const ChunkRay *ray)
{
    typedef uint8_t ByteLanes __attribute__((vector_size(LANES)));
    const float width = 1 << CLUSTER_SHIFT;
    const LaneRanges whole = {lanes_of(0), lanes_of(ray->length)};
    uint64_t under;
    for (int z = 0; z < CHUNK_CLUSTERS; z += LANES) {
        const LaneRanges row =
            within(whole, ray, 2, (lanes_load(counting) + (float)z) * width, width);
        const ByteLanes bits =
            __builtin_convertvector(bits_along_x(ray, row, CLUSTER_SHIFT), ByteLanes);
        memcpy((uint8_t *)&under + z, &bits, sizeof bits);
    }
    return under;
}

/* Returns a bit for each row of layer `y` in which the ray may meet a cell with triangles, and sets
 * those `rows` to the bits of those cells. Each lane clips the ray to one row. */
static inline uint32_t layer_cells(const CellIndex *index, const ChunkRay *ray, int y,
                                   uint32_t rows[CHUNK_CELLS])
{
    const LaneRanges layer =
        within((LaneRanges){lanes_of(0), lanes_of(ray->length)}, ray, 1, lanes_of((float)y), 1);
    if (layer.in[0] > layer.out[0])
        return 0;
    const uint32_t met =
        cells_between((int32_t)((ray->from[2] + ray->direction[2] * layer.in[0]) * CELL_UNITS),
                      (int32_t)((ray->from[2] + ray->direction[2] * layer.out[0]) * CELL_UNITS));
    /* A steep ray meets a row or two. Other rays test every row, since a fixed count is easier to
     * predict. */
    const int first = __builtin_ctz(met) & -LANES;
    const bool is_short = met >> first < 1U << LANES;
    uint32_t found = 0;
    for (int z = is_short ? first : 0; z < (is_short ? first + LANES : CHUNK_CELLS); z += LANES) {
        LaneRanges row = within(layer, ray, 2, lanes_load(counting) + (float)z, 1);
        BitLanes cells = (BitLanes)lanes_load(&index->rows[y][z]) & bits_along_x(ray, row, 0);
        memcpy(&rows[z], &cells, sizeof cells);
        found |= lanes_bits(cells != 0) << z;
    }
    return found;
}
