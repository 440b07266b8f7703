/* Union, difference and intersection, by combining spans.
 *
 * Shapes apply in order to something beneath them. Along a ray, they leave stretches where all is
 * solid, where all is air, and where what is beneath shows through. So that needs tracing only
 * there. Pure functions; lengths are level-0 cells. */
#pragma once

#include "engine/field/form.h"
#include "engine/query/finding.h"

typedef enum Effect {
    EFFECT_NONE,
    EFFECT_SOLID,
    EFFECT_AIR,
    EFFECT_BLEND, /* it takes values and not just sides, so it must be marched */
} Effect;

typedef struct Stretch {
    Range t;
    Effect effect;
    Passage start; /* the surface that it begins at, if any; its side is for the caller to set */
} Stretch;

typedef struct ShapeList {
    const Shape *const *shapes;
    size_t count;
} ShapeList;

static inline ShapeList shape_list(const Buffer *pointers)
{
    return (ShapeList){BUFFER_ITEMS(pointers, const Shape *), BUFFER_COUNT(pointers, Shape *)};
}

/* All zeros is empty. Its memory is used again by each cut. */
typedef struct Stretches {
    Buffer list; /* of Stretch */
    Buffer spans, events, states;
} Stretches;

/* Cuts the ray's whole range into stretches. The first is as things are just before its start, so
 * it may have no length. False when out of memory. See shape_spans() for `steps_left`. */
bool stretches_cut(Stretches *stretches, ShapeList shapes, const Ray *ray, int64_t *steps_left);
void stretches_free(Stretches *stretches);
