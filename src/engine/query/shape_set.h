/* The shapes of one request, with a tree of bounding boxes over them, so that a ray meets only
 * those near it. Immutable once indexed, for any thread. Lengths are level-0 cells. */
#pragma once

#include "engine/field/form.h"

/* All zeros is none. */
typedef struct ShapeSet {
    Shape *shapes; /* owned; in the order that they apply */
    size_t count;

    struct ShapeNode *nodes;
    double total_blend;
    bool only_adds;
} ShapeSet;

/* False when out of memory. */
bool shape_set_index(ShapeSet *set);
void shape_set_free(ShapeSet *set);

/* Lists in order, as `const Shape *`, those that can bear on the ray. */
void shape_set_gather(const ShapeSet *set, const Ray *ray, Buffer *shapes);
