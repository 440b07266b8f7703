/* A source is the ground before shapes and edits: a height for each column, perhaps carved in 3D.
 * Lengths are level-0 cells. A Field owns its source, which is immutable, so any thread may use
 * it. */
#pragma once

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

    /* Returns bounds on every value in the box. A large box costs no more than a small one. */
    Range (*bounds)(const Source *source, Box box);

    /* Sets `height` and `cover` for each column, and returns bounds on the grid's values. */
    Range (*sample_columns)(const Source *source, Samples *samples);

    /* Sets `ground` and `natural` after `sample_columns`. It is NULL if the value is just y −
     * height. */
    void (*carve)(const Source *source, Samples *samples);

    void (*destroy)(Source *source);

    /* These evaluate any point. They agree with the samples to within rounding, but not to the
     * bit. */
    DistanceBound (*distance_bound)(const Source *source, Vec3 point, Vec3 direction);
    Stratum (*stratum)(const Source *source, Vec3 point);

    const Shape *as_shape; /* the same surface as a shape with a RayForm, or NULL */
};

/* Returns bounds on y − height over the box. */
static inline Range range_above(Box box, Range height)
{
    return (Range){box.min.y - height.max, box.max.y - height.min};
}

/* These return NULL when out of memory. */
Source *plane_create(double height);
Source *empty_create(void);
