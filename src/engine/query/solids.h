/* The shapes of one request, with a tree of bounding boxes over them, so that a ray meets only
 * those near it. Immutable once indexed, for any thread. Lengths are level-0 cells. */
#pragma once

#include "engine/field/form.h"

/* All zeros is none. */
typedef struct Solids {
    Shape *shapes; /* owned; in the order that they apply */
    size_t count;

    struct SolidNode *nodes;
    double total_blend;
    bool only_adds;
} Solids;

/* False when out of memory. */
bool solids_index(Solids *solids);
void solids_free(Solids *solids);

/* Lists in order, as `const Shape *`, those that can bear on the ray. */
void solids_gather(const Solids *solids, const Ray *ray, Buffer *shapes);
