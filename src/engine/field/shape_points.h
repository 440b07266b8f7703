/* Applies a field's shapes to a few points that lie close together. The result is exactly that of
 * applying every shape in order, but only the shapes near the points are visited. These functions
 * keep no state, so any thread may call them. Lengths are level-0 cells. */
#pragma once

#include "engine/field/shape_index.h"

/* A point is painted if it is inside a shape once it has moved this far, at most. */
#define MAX_PAINT_SHIFT (4 * LATTICE_NUDGE)

typedef struct ShapePoint {
    Vec3 at;
    double value; /* the source's; not NaN */
    size_t place; /* for the caller, since the points are reordered */

    /* These are used only for materials. */
    Vec3 painted_at;
    uint8_t material; /* the source's */

    /* These are scratch memory. */
    uint8_t new_material;
    bool knows_material;
    Range bounds;
} ShapePoint;

/* Sets the value of each lattice point. It is rounded to a float after each shape. */
void shape_points_values(const ShapeIndex *index, ShapePoint *points, size_t count);

/* Sets each point's material. `nudge` is LATTICE_NUDGE for the points of a grid, and otherwise 0.
 */
void shape_points_materials(const ShapeIndex *index, ShapePoint *points, size_t count,
                            double nudge);
