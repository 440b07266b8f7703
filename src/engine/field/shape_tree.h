/* A bounding volume hierarchy over shapes, which it borrows. It is immutable, so any thread may use
 * it. Lengths are level-0 cells. */
#pragma once

#include "engine/field/shape.h"

/* A tree is its root, followed by the other nodes in depth-first order. So a walk enters a node by
 * stepping to the next, and skips it by adding its size. */
typedef struct ShapeTree {
    Box box;
    double depth;              /* no distance in the box is below the negative of this */
    double blend;              /* the largest of its shapes' */
    const Shape *first, *last; /* its shapes with the lowest and highest address */
    size_t size;               /* in nodes; a leaf's is 1 */
} ShapeTree;

static inline bool box_encloses(Box outer, Box inner)
{
    return vec3_largest(vec3_max(vec3_sub(outer.min, inner.min), vec3_sub(inner.max, outer.max))) <=
           0;
}

/* A NULL tree is empty. */
static inline const ShapeTree *shape_tree_end(const ShapeTree *tree)
{
    return tree ? tree + tree->size : NULL;
}

/* Requires at least one shape, and reorders the list. Release the tree with free(). Returns NULL
 * when out of memory. */
ShapeTree *shape_tree_create(const Shape **shapes, size_t count);

/* Returns the least of `limit` and the shapes' distances. The lower the limit, the less it costs.
 */
double shape_tree_nearest(const ShapeTree *tree, Vec3 point, double limit);

/* Returns bounds on that over a box, and over the box moved by LATTICE_NUDGE. */
Range shape_tree_bounds(const ShapeTree *tree, Box box, double limit);
