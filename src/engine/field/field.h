/* What is solid at a point, and of which material: a source, then shapes in order.
 * Lengths are level-0 cells. A field is immutable, so any thread may use it. */
#pragma once

#include "base/buffer.h"
#include "engine/field/source.h"

typedef struct Field {
    Source *source; /* owned */
    Shape *shapes;  /* owned */
    size_t shape_count;
    double cell_size; /* metres */
} Field;

typedef enum Fill {
    FILL_AIR,
    FILL_SOLID,
    FILL_MIXED, /* or not known to be otherwise */
} Fill;

void field_free(Field *field);

/* What fills a box, by bounds alone: nothing is sampled. */
Fill field_classify(const Field *field, Box box);

/* The cheap half of sampling: lays out the grid and does the work that is per column. */
Fill field_survey(const Field *field, Grid grid, Samples *samples);

/* Sets every value of a surveyed grid. It knows nothing of edits. */
void field_fill(const Field *field, Samples *samples);

/* The material at `fractions[i]` of the way along each edge of a filled grid. At a crossing
 * that is the material of the surface, however long the edge. */
void field_materials(const Field *field, const Samples *samples, const Edge *edges,
                     const float *fractions, size_t count, uint8_t *materials);

/* Lists, as `const Shape *`, the shapes that can change a value in the box. */
void field_gather(const Field *field, Box box, Buffer *shapes);

/* At any point. */
uint8_t field_material_at(const Field *field, Vec3 point);
