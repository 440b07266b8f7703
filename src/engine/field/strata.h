/* What the built-in sources share: a height for each column, and under it three strata of top, soil
 * and rock. These functions keep no state, so any thread may call them. */
#pragma once

#include "engine/field/source.h"

/* A column's cover: the material on top of the ground, and the one between that and the rock. */
typedef struct Cover {
    uint8_t top, soil;
} Cover;

/* Such a source's scratch memory starts with this. Its `sample_columns` fills it in. */
typedef struct Columns {
    /* Heights are floats measured from this y, which keeps them precise far up or down. */
    int32_t base;
    _Alignas(32) float height[GRID_MAX_COLUMNS];
    Cover cover[GRID_MAX_COLUMNS];
} Columns;

static inline Columns *columns_of(const Samples *samples)
{
    return samples->scratch;
}

/* Returns bounds on y − height over the box. */
static inline Range range_above(Box box, Range height)
{
    return (Range){box.min.y - height.max, box.max.y - height.min};
}

/* The `fill` of a source whose value is just y − height. */
void strata_fill(const Source *source, Samples *samples, Coverage coverage);

/* The `materials` of any such source. */
void strata_materials(const Source *source, const Samples *samples, EdgePoints points,
                      uint8_t *materials);

/* The values of `ground` at which the upper two strata end. */
typedef struct StrataDepths {
    float top, soil;
} StrataDepths;

/* Does the whole batches of strata_materials(), and returns how many points those were. */
size_t strata_materials_avx2(StrataDepths depths, const Samples *samples, EdgePoints points,
                             uint8_t *materials);

/* `ground` is as in Samples. */
uint8_t strata_material(const Source *source, double ground, Cover cover);
