/* Samples hold the field's values on a grid, which is a box of lattice points.
 *
 * Values are in level-0 cells at every level, and are negative in solid. A value depends on its
 * point alone, to the last bit: not on the grid around it, the level or the instruction set. That
 * is why neighbouring chunks meet with no crack. Samples are scratch memory that belongs to one
 * thread. */
#pragma once

#include <stdint.h>

#include "base/extent.h"
#include "core/crossings.h"
#include "core/simd.h"

enum {
    /* Columns are worked on this many at a time, in whole rows along x. That fills the vector
     * lanes for a chunk (2 rows of 35) and for a face of any direction (1 of 67, 24 of 3). */
    STRIP_WIDTH = 72,
    GRID_MAX_SIDE = STRIP_WIDTH,
    GRID_MAX_COLUMNS = GRID_MAX_SIDE * GRID_MAX_SIDE + STRIP_WIDTH,
    GRID_MAX_POINTS = 48 * 1024,

    /* A grid to be meshed has this many more points on each side, for gradients. The coordinates
     * of an Edge are then those of a point in the grid. */
    APRON = EDGE_ORIGIN,
};

typedef struct Grid {
    int lod;
    int32_t origin[3]; /* in cells of that level */
    int size[3];       /* in points */
} Grid;

/* A strip is as many whole rows of a grid as fit in STRIP_WIDTH columns. */
typedef struct Strip {
    int first_row, end_row;
} Strip;

static inline Strip strip_from(const Grid *grid, int first_row)
{
    return (Strip){first_row, MIN(first_row + STRIP_WIDTH / grid->size[0], grid->size[2])};
}

typedef enum Stage {
    STAGE_GROUND,
    STAGE_NATURAL,
    STAGE_SHAPED,
    STAGE_EDITED,
    STAGE_COUNT
} Stage;

typedef struct Samples {
    Simd simd; /* off until the owner sets it */
    Grid grid;
    int32_t stride[3]; /* x is fastest, then z, then y */

    /* These arrays have a value for each point, and are made in this order. A stage that changes
     * nothing shares the array of the stage before. */
    float *ground;  /* the ground before caves; its negative is the depth that picks a material */
    float *natural; /* the source, with its caves */
    float *shaped;  /* with the shapes: the field */
    float *value;   /* with the edits: what is meshed */

    Range natural_range;
    void *scratch; /* the source's; it starts as zeros, and is aligned for any vector */
    void *allocation;
    _Alignas(64) float storage[STAGE_COUNT][GRID_MAX_POINTS];

    /* For each crossing being placed, how far along its edge it lies, before rounding. */
    float fractions[3 * GRID_MAX_POINTS];
} Samples;

/* Returns NULL when out of memory. */
Samples *samples_create(size_t scratch_bytes);
void samples_destroy(Samples *samples);

/* Sets the grid and its strides. The grid must be within the limits above. */
void samples_lay_out(Samples *samples, Grid grid);

/* Copies one of the arrays into a stage's own storage, where it can be changed. */
void samples_fork(Samples *samples, float **array, Stage stage);

static inline int32_t samples_index(const Samples *samples, int x, int y, int z)
{
    return x + y * samples->stride[1] + z * samples->stride[2];
}

/* Interpolates one of the arrays, `t` of the way along an edge. */
static inline float samples_along_edge(const Samples *samples, const float *values, Edge edge,
                                       float t)
{
    const float *start = values + samples_index(samples, edge.at[0], edge.at[1], edge.at[2]);
    return start[0] + (start[samples->stride[edge.axis]] - start[0]) * t;
}

/* Returns the index of a point, given its lattice coordinates at the grid's level. */
static inline int32_t samples_index_of(const Samples *samples, const int32_t at[3])
{
    const int32_t *origin = samples->grid.origin;
    return samples_index(samples, at[0] - origin[0], at[1] - origin[1], at[2] - origin[2]);
}

/* Returns the grid's edge along x that starts at a lattice point. */
static inline Edge grid_edge_at(const Grid *grid, const int32_t at[3])
{
    return (Edge){{(uint8_t)(at[0] - grid->origin[0]), (uint8_t)(at[1] - grid->origin[1]),
                   (uint8_t)(at[2] - grid->origin[2])},
                  0};
}

static inline Extent grid_extent(Grid grid)
{
    Extent points = extent_at(grid.origin);
    for (int axis = 0; axis < 3; axis++)
        points.max[axis] += grid.size[axis] - 1;
    return points;
}

static inline Grid grid_of_extent(int lod, Extent points)
{
    Grid grid = {.lod = lod};
    for (int axis = 0; axis < 3; axis++) {
        grid.origin[axis] = points.min[axis];
        grid.size[axis] = points.max[axis] - points.min[axis] + 1;
    }
    return grid;
}

/* Returns a point's coordinate in level-0 cells. */
static inline int32_t grid_coordinate(const Grid *grid, int axis, int point)
{
    return (grid->origin[axis] + point) * (1 << grid->lod);
}

static inline Vec3 grid_point(const Grid *grid, int x, int y, int z)
{
    return vec3(grid_coordinate(grid, 0, x), grid_coordinate(grid, 1, y),
                grid_coordinate(grid, 2, z));
}

static inline Box grid_box(const Grid *grid)
{
    return (Box){grid_point(grid, 0, 0, 0),
                 grid_point(grid, grid->size[0] - 1, grid->size[1] - 1, grid->size[2] - 1)};
}

/* Returns the grid with `margin` more points on every side. */
static inline Grid grid_grow(Grid grid, int margin)
{
    for (int axis = 0; axis < 3; axis++) {
        grid.origin[axis] -= margin;
        grid.size[axis] += 2 * margin;
    }
    return grid;
}

/* Returns the 33×33×33 corners of a chunk's cells. */
static inline Grid grid_of_chunk(ChunkKey key)
{
    Grid grid = {.lod = key.lod};
    for (int axis = 0; axis < 3; axis++) {
        grid.origin[axis] = key.at[axis] * CHUNK_CELLS;
        grid.size[axis] = CHUNK_CELLS + 1;
    }
    return grid;
}

/* Returns the 65×65 points that the next finer level has on a face of a chunk. */
static inline Grid grid_of_face(ChunkKey key, int face)
{
    Grid grid = {.lod = key.lod - 1};
    for (int axis = 0; axis < 3; axis++) {
        bool across = axis == face / 2;
        grid.origin[axis] = (key.at[axis] + (across ? face % 2 : 0)) * 2 * CHUNK_CELLS;
        grid.size[axis] = across ? 1 : 2 * CHUNK_CELLS + 1;
    }
    return grid;
}
