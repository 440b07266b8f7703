/* A slab test in SIMD: each lane clips the ray to one row of a layer, and masks that row's
 * cells. */
#include "engine/query/layers.h"

#include "core/simd.h"
#include "engine/field/lanes.h"

typedef struct LaneRanges {
    Lanes in, out;
} LaneRanges;

/* Narrows each lane's range to where the ray is within that lane's cell along one axis. */
static inline LaneRanges within(LaneRanges t, const ChunkRay *ray, int axis, Lanes cell)
{
    Lanes a = (cell - (ray->from[axis] + CELL_MARGIN)) * ray->inverse[axis];
    Lanes b = (cell - (ray->from[axis] - 1 - CELL_MARGIN)) * ray->inverse[axis];
    return (LaneRanges){lanes_max(t.in, lanes_min(a, b)), lanes_min(t.out, lanes_max(a, b))};
}

static inline BitLanes cell_at(Lanes coordinate)
{
    return (BitLanes) __builtin_convertvector(lanes_clamp(coordinate, 0, CHUNK_CELLS - 1),
                                              IntLanes);
}

uint32_t SIMD_NAME(layer_cells)(const CellIndex *index, const ChunkRay *ray, int y,
                                uint32_t rows[CHUNK_CELLS])
{
    static const float counting[MAX_LANES] = {0, 1, 2, 3, 4, 5, 6, 7};
    const BitLanes ones = ~(BitLanes){0};
    const LaneRanges layer =
        within((LaneRanges){lanes_of(0), lanes_of(ray->length)}, ray, 1, lanes_of((float)y));
    if (layer.in[0] > layer.out[0])
        return 0;
    const uint32_t met = cells_between(ray->from[2] + ray->direction[2] * layer.in[0],
                                       ray->from[2] + ray->direction[2] * layer.out[0]);
    /* A steep ray meets a row or two. Other rays test every row, since a fixed count is easier to
     * predict. */
    const int first = __builtin_ctz(met) & -LANES;
    const bool is_short = met >> first < 1U << LANES;
    uint32_t found = 0;
    for (int z = is_short ? first : 0; z < (is_short ? first + LANES : CHUNK_CELLS); z += LANES) {
        LaneRanges row = within(layer, ray, 2, lanes_load(counting) + (float)z);
        Lanes a = ray->from[0] + ray->direction[0] * row.in;
        Lanes b = ray->from[0] + ray->direction[0] * row.out;
        BitLanes cells = (BitLanes)lanes_load(&index->rows[y][z]) & (BitLanes)(row.in <= row.out) &
                         ones << cell_at(lanes_min(a, b) - CELL_MARGIN) &
                         ~((ones - 1) << cell_at(lanes_max(a, b) + CELL_MARGIN));
        memcpy(&rows[z], &cells, sizeof cells);
        found |= lanes_bits(cells != 0) << z;
    }
    return found;
}
