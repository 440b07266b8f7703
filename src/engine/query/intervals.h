/* Union, difference and intersection, by combining spans.
 *
 * Shapes apply in order to something beneath them. Along a ray, they leave stretches where all is
 * solid, where all is air, and where what is beneath shows through. So that needs tracing only
 * there. Pure functions; lengths are level-0 cells. */
#pragma once

#include "engine/field/form.h"
#include "engine/query/collector.h"

typedef enum Effect {
    EFFECT_NONE,
    EFFECT_SOLID,
    EFFECT_AIR,
    EFFECT_BLEND, /* it takes values and not just sides, so it must be marched */
} Effect;

typedef struct Interval {
    Range t;
    Effect effect;
    SideChange start; /* the surface that it begins at, if any; its side is for the caller to set */
} Interval;

typedef struct ShapeList {
    const Shape *const *shapes;
    size_t count;
} ShapeList;

static inline ShapeList shape_list(const Buffer *pointers)
{
    return (ShapeList){BUFFER_ITEMS(pointers, const Shape *), BUFFER_COUNT(pointers, Shape *)};
}

/* All zeros is empty. Its memory is used again by each cut. */
typedef struct Intervals {
    Buffer list; /* of Interval */
    Buffer spans, events, states;
} Intervals;

/* Cuts the ray's whole range into stretches. The first is as things are just before its start, so
 * it may have no length. False when out of memory. See shape_spans() for `steps_left`. */
bool intervals_cut(Intervals *intervals, ShapeList shapes, const Ray *ray, int64_t *steps_left);
void intervals_free(Intervals *intervals);
