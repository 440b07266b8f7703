/* A bounding volume hierarchy that finds the nearest of many shapes. It borrows them. It is
 * immutable, so any thread may use it. Lengths are level-0 cells. */
#pragma once

#include "engine/field/shape.h"

typedef struct ShapeTree ShapeTree;

/* Requires at least one shape, and reorders the list. Release the tree with free(). Returns NULL
 * when out of memory. */
ShapeTree *shape_tree_create(const Shape **shapes, size_t count);

/* Returns the least of `limit` and the shapes' distances. The lower the limit, the less it costs.
 */
double shape_tree_nearest(const ShapeTree *tree, Vec3 point, double limit);

/* Returns bounds on that over a box, and over the box moved by LATTICE_NUDGE. */
Range shape_tree_bounds(const ShapeTree *tree, Box box, double limit);
