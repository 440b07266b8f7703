/* The field is the unedited world: it says what is solid at each point, and of which material. It
 * is a source, with shapes applied in order. Lengths are level-0 cells. A field owns its source and
 * shapes. It is immutable, so any thread may use it. */
#pragma once

#include "base/buffer.h"
#include "engine/field/shape_index.h"
#include "engine/field/source.h"

typedef struct Field {
    Source *source; /* owned */
    Shape *shapes;  /* owned */
    size_t shape_count;
    ShapeIndex index; /* of the shapes */
    double cell_size; /* metres */
} Field;

typedef enum Fill {
    FILL_AIR,
    FILL_SOLID,
    FILL_MIXED, /* or not proved to be all air or all solid */
} Fill;

void field_free(Field *field);

/* Classifies a box from bounds alone, without sampling. */
Fill field_classify(const Field *field, Box box);

/* Lays out the grid, does the sampling that is per column, and classifies the grid. This is the
 * cheap half of sampling, and field_fill() is the other. */
Fill field_sample_columns(const Field *field, Grid grid, Samples *samples);

/* Sets the values of a grid after field_sample_columns(). It ignores edits. With COVER_SURFACE, the
 * values that are right are those at the ends of each edge whose sign changes, and at the six
 * neighbours of each end. */
void field_fill(const Field *field, Samples *samples, Coverage coverage);

/* Finds the material at `fractions[i]` of the way along each edge of a filled grid. At a crossing
 * that is the material of the surface, however long the edge. The grid must reach one point past
 * each edge's start along x and z, since a material may depend on a slope. */
void field_materials(const Field *field, const Samples *samples, const Edge *edges,
                     const float *fractions, size_t count, uint8_t *materials);

/* Lists in order, as `const Shape *`, the shapes that can change a value in the box. */
void field_gather(const Field *field, Box box, Buffer *shapes);

/* Returns the material at any point, on the lattice or off it. */
uint8_t field_material_at(const Field *field, Vec3 point);
