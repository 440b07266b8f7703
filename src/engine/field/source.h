/* A source is the ground before shapes and edits: a value and a material at each point. Lengths are
 * level-0 cells. A Field owns its source, which is immutable, so any thread may use it. */
#pragma once

#include "core/simd.h"
#include "engine/field/samples.h"
#include "engine/field/shape.h"

typedef struct Source Source;

/* Which of a grid's values must be right. */
typedef enum Coverage {
    COVER_ALL,
    COVER_SURFACE, /* those within two points of a change of sign; the rest need only their signs */
} Coverage;

/* The points `fractions[i]` of the way along each of a grid's edges. */
typedef struct EdgePoints {
    const Edge *edges;
    const float *fractions;
    size_t count;
} EdgePoints;

struct Source {
    double cell_size;     /* metres */
    size_t scratch_bytes; /* that its Samples must have */

    /* Returns bounds on every value in the box. A large box costs no more than a small one. */
    Range (*bounds)(const Source *source, Box box);

    /* Does the part of sampling that is cheap, because it is done once for each column, and returns
     * bounds on the grid's values. */
    Range (*sample_columns)(const Source *source, Samples *samples);

    /* Sets `natural` and `ground`, after `sample_columns`. */
    void (*fill)(const Source *source, Samples *samples, Coverage coverage);

    /* Finds materials in a filled grid. It may change the scratch memory. */
    void (*materials)(const Source *source, const Samples *samples, EdgePoints points,
                      uint8_t *materials);

    /* These evaluate any point. They agree with the samples to within rounding, but not to the
     * bit. */
    DistanceBound (*distance_bound)(const Source *source, Vec3 point, Vec3 direction);
    uint8_t (*material_at)(const Source *source, Vec3 point);

    void (*destroy)(Source *source);

    const Shape *as_shape; /* the same surface as a shape with a RayForm, or NULL */
};

/* These return NULL when out of memory. */
Source *plane_create(double height, double cell_size);
Source *empty_create(double cell_size);
