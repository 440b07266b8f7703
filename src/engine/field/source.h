/* The ground before shapes and edits: a height for each column, perhaps carved in 3D.
 * Lengths are level-0 cells. A source is immutable, so any thread may use it. */
#pragma once

#include "base/error.h"
#include "core/simd.h"
#include "engine/field/samples.h"
#include "engine/field/shape.h"

typedef struct Source Source;

/* What decides the natural material at a point. */
typedef struct Stratum {
    double ground; /* as in Samples */
    Cover cover;
} Stratum;

struct Source {
    /* Heights are floats measured from this y, which keeps them precise far up or down. */
    int32_t base;

    /* Holds every value in the box. Costs no more for a large box than for a small one. */
    Range (*bounds)(const Source *source, Box box);

    /* Sets `height` and `cover` for each column, and returns bounds on the grid's values. */
    Range (*survey)(const Source *source, Samples *samples);

    /* Sets `ground` and `natural` after a survey. NULL where the value is just y − height. */
    void (*carve)(const Source *source, Samples *samples);

    void (*destroy)(Source *source);

    /* At any point. These agree with the samples to within rounding, but not to the bit. */
    DistanceBound (*distance_bound)(const Source *source, Vec3 point, Vec3 direction);
    Stratum (*stratum)(const Source *source, Vec3 point);

    const Shape *as_shape; /* where it has a ray form */
};

/* Bounds on y − height. */
static inline Range range_above(Box box, Range height)
{
    return (Range){box.min.y - height.max, box.max.y - height.min};
}

/* These return NULL when out of memory. */
Source *plane_create(double height);
Source *empty_create(void);
