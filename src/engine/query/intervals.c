#include "engine/query/intervals.h"

#include <stdlib.h>
#include <string.h>

enum {
    INSIDE = 1,
    IN_BLEND = 2,
};

/* An event is where the ray enters or leaves a shape, or the zone of its blend. */
typedef struct Event {
    Boundary at;
    int shape;
    int flag;
} Event;

static bool has_normal(const Boundary *boundary)
{
    return vec3_dot(boundary->normal, boundary->normal) > 0;
}

static void add_events(Intervals *intervals, int index, const Shape *shape, const Ray *ray,
                       int64_t *steps_left)
{
    uint8_t *state = &intervals->states.data[index];
    intervals->spans.size = 0;
    shape_spans(shape, ray, false, &intervals->spans, steps_left);
    for (size_t i = 0; i < BUFFER_COUNT(&intervals->spans, Span); i++) {
        Span span = BUFFER_ITEMS(&intervals->spans, Span)[i];
        Event events[2] = {{span.in, index, INSIDE}, {span.out, index, INSIDE}};
        *state |= has_normal(&span.in) ? 0 : INSIDE;
        for (int end = 0; end < 2; end++) {
            if (has_normal(&events[end].at))
                BUFFER_PUSH(&intervals->events, events[end]);
        }
    }
    Range zone =
        shape->blend > 0 ? ray_in_box(ray, box_grow(shape->bounds, shape->blend)) : (Range){1, 0};
    if (zone.min > zone.max)
        return;
    Event events[2] = {{{zone.min, .entering = true}, index, IN_BLEND},
                       {{.t = zone.max}, index, IN_BLEND}};
    *state |= zone.min == ray->t.min ? IN_BLEND : 0;
    if (zone.min > ray->t.min)
        BUFFER_PUSH(&intervals->events, events[0]);
    if (zone.max < ray->t.max)
        BUFFER_PUSH(&intervals->events, events[1]);
}

/* The last shape that decides the side, whatever lies beneath it, gives the effect. */
static Effect effect_of(ShapeList list, const uint8_t *states)
{
    for (int i = (int)list.count - 1; i >= 0; i--) {
        ShapeOp op = list.shapes[i]->op;
        if ((states[i] & INSIDE) == (op == OP_INTERSECT ? 0 : INSIDE))
            return op == OP_ADD ? EFFECT_SOLID : EFFECT_AIR;
        if (states[i] & IN_BLEND)
            return EFFECT_BLEND;
    }
    return EFFECT_NONE;
}

static int earliest_first(const void *a, const void *b)
{
    const Boundary *first = &((const Event *)a)->at;
    const Boundary *second = &((const Event *)b)->at;
    return first->t != second->t ? (first->t > second->t) - (first->t < second->t)
                                 : second->entering - first->entering;
}

static SideChange surface_of(const Shape *shape, Boundary at)
{
    at.normal = vec3_scale(at.normal, shape->op == OP_SUBTRACT ? -1 : 1);
    return (SideChange){at, shape->op == OP_ADD ? shape->material : MATERIAL_UNKNOWN, shape};
}

bool intervals_cut(Intervals *intervals, ShapeList shapes, const Ray *ray, int64_t *steps_left)
{
    intervals->list.size = intervals->events.size = 0;
    if (!buffer_reserve(&intervals->states, shapes.count + 1))
        return false;
    uint8_t *states = memset(intervals->states.data, 0, shapes.count);
    for (size_t i = 0; i < shapes.count; i++)
        add_events(intervals, (int)i, shapes.shapes[i], ray, steps_left);
    Event *events = BUFFER_ITEMS(&intervals->events, Event);
    size_t count = BUFFER_COUNT(&intervals->events, Event);
    if (count > 1)
        qsort(events, count, sizeof *events, earliest_first);

    Interval open = {ray->t, effect_of(shapes, states), side_change_at(ray->t.min, false)};
    for (size_t i = 0; i < count; i++) {
        const Event *event = &events[i];
        uint8_t *state = &states[event->shape];
        *state = (uint8_t)(event->at.entering ? *state | event->flag : *state & ~event->flag);
        Effect effect = effect_of(shapes, states);
        if (effect == open.effect)
            continue;
        open.t.max = event->at.t;
        BUFFER_PUSH(&intervals->list, open);
        open = (Interval){{event->at.t, ray->t.max}, effect, side_change_at(event->at.t, false)};
        /* A blended shape's own surface is hidden in its blend. */
        if (event->flag == INSIDE && shapes.shapes[event->shape]->blend == 0)
            open.start = surface_of(shapes.shapes[event->shape], event->at);
    }
    return BUFFER_PUSH(&intervals->list, open) && !intervals->events.failed &&
           !intervals->spans.failed;
}

void intervals_free(Intervals *intervals)
{
    buffer_free(&intervals->list);
    buffer_free(&intervals->spans);
    buffer_free(&intervals->events);
    buffer_free(&intervals->states);
}
