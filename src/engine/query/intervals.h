/* Constructive solid geometry along a ray: union, difference and intersection, by combining spans.
 *
 * Shapes apply in order to some terrain beneath them. They cut a ray into intervals that are all
 * solid, that are all air, or where the terrain shows through. The terrain needs tracing only in
 * the last kind. Lengths are level-0 cells. The caller owns an Intervals, and uses it on one thread
 * at a time. */
#pragma once

#include "engine/field/form.h"
#include "engine/query/collector.h"

/* What the shapes do to the terrain along an interval of a ray. */
typedef enum Effect {
    EFFECT_NONE,
    EFFECT_SOLID,
    EFFECT_AIR,
    EFFECT_BLEND, /* a blend depends on values and not just sides, so it must be marched */
} Effect;

typedef struct Interval {
    Range t;
    Effect effect;
    SideChange start; /* the surface that it begins at, if any; the caller sets the side */
} Interval;

typedef struct ShapeList {
    const Shape *const *shapes;
    size_t count;
} ShapeList;

static inline ShapeList shape_list(const Buffer *pointers)
{
    return (ShapeList){BUFFER_ITEMS(pointers, const Shape *), BUFFER_COUNT(pointers, Shape *)};
}

/* A zeroed Intervals is empty. Each intervals_cut() reuses its memory. */
typedef struct Intervals {
    Buffer list; /* of Interval */
    Buffer spans, events, states;
} Intervals;

/* Cuts the ray's whole range into intervals. The first describes the state just before the ray's
 * start, so it may have no length. Returns false when out of memory. See shape_spans() for
 * `steps_left`. */
bool intervals_cut(Intervals *intervals, ShapeList shapes, const Ray *ray, int64_t *steps_left);
void intervals_free(Intervals *intervals);
