/* The neighbours of a lattice point that a mesh reads together with it. A crossing is placed by the
 * two ends of its edge, and its normal reads their neighbours. Any thread may use this. */
#pragma once

#include "engine/field/samples.h"

enum {
    FACE_NEIGHBOURS = 6,
    NEAR_NEIGHBOURS = 24, /* those, and their own */
};

/* The points that are up to two steps along the axes away, nearest first. */
static const int8_t near_offsets[NEAR_NEIGHBOURS][3] = {
    {0, 1, 0}, {0, -1, 0}, {1, 0, 0},  {-1, 0, 0},  {0, 0, 1}, {0, 0, -1}, {0, 2, 0},  {0, -2, 0},
    {2, 0, 0}, {-2, 0, 0}, {0, 0, 2},  {0, 0, -2},  {1, 1, 0}, {-1, 1, 0}, {1, -1, 0}, {-1, -1, 0},
    {0, 1, 1}, {0, 1, -1}, {0, -1, 1}, {0, -1, -1}, {1, 0, 1}, {-1, 0, 1}, {1, 0, -1}, {-1, 0, -1},
};

static inline int32_t near_index(const Samples *samples, int32_t index, int neighbour)
{
    const int8_t *offset = near_offsets[neighbour];
    return index + samples_index(samples, offset[0], offset[1], offset[2]);
}

/* Whether any of a sample's first `count` neighbours is on the other side of the surface. With
 * FACE_NEIGHBOURS that means that it ends a crossed edge, and with NEAR_NEIGHBOURS that a mesh may
 * read it. */
static inline bool has_opposite_neighbour(const Samples *samples, int32_t index, int count)
{
    const bool is_solid = samples->value[index] < 0;
    for (int i = 0; i < count; i++) {
        if ((samples->value[near_index(samples, index, i)] < 0) != is_solid)
            return true;
    }
    return false;
}
