/* A ShapeSet holds one request's shapes, with an index of them, so that a ray tests only those near
 * it. The request owns the set. Once indexed it is immutable, and any thread may use it. Lengths
 * are level-0 cells. */
#pragma once

#include "engine/field/form.h"
#include "engine/field/shape_index.h"

/* A zeroed set is empty. */
typedef struct ShapeSet {
    Shape *shapes; /* owned; in the order that they apply */
    size_t count;

    ShapeIndex index;
    double total_blend;
    bool only_adds;
} ShapeSet;

/* Builds the index. Returns false when out of memory. */
bool shape_set_index(ShapeSet *set);
void shape_set_free(ShapeSet *set);

/* Lists in order, as `const Shape *`, the shapes that can affect the ray. */
void shape_set_gather(const ShapeSet *set, const Ray *ray, Buffer *shapes);
