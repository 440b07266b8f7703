/* Intersects rays with shapes: in closed form where the shape's kind has one, and otherwise by
 * sphere tracing. A convex shape is an intersection of slabs, spheres and cylinders, or a union of
 * such parts. */
#include "engine/field/form.h"

/* The search for the next crossing begins this far past the last one. */
#define JUST_PAST 1e-7

static DistanceBound shape_bound_at(const void *scene, Vec3 point, Vec3 direction)
{
    (void)direction;
    return bound_of(shape_distance(scene, point), 1, INFINITY);
}

bool shape_first_hit(const Shape *shape, const Ray *ray, Boundary *hit, int64_t *steps_left)
{
    if (shape->kind->form)
        return shape->kind->form->first_hit(shape, ray, hit);
    Marcher marcher = {shape_bound_at, shape, steps_left};
    Ray within = {ray->origin, ray->direction, ray_in_box(ray, box_grow(shape->bounds, 1))};
    if (within.t.min > within.t.max || march(&marcher, &within, hit) != MARCH_CROSSED)
        return false;
    Vec3 facing = vec3_scale(ray->direction, hit->entering ? -1 : 1);
    hit->normal = march_normal(&marcher, ray_at(ray, hit->t), facing);
    return true;
}

static bool starts_inside(const Shape *shape, const Ray *ray)
{
    return shape_distance(shape, ray_at(ray, ray->t.min)) < 0;
}

static void spans_by_hits(const Shape *shape, Ray rest, bool first_only, Buffer *spans,
                          int64_t *steps_left)
{
    Span span = {.in = {rest.t.min, .entering = true}};
    bool inside = starts_inside(shape, &rest);
    for (Boundary hit;
         rest.t.min <= rest.t.max && shape_first_hit(shape, &rest, &hit, steps_left);) {
        rest.t.min = hit.t + JUST_PAST + hit.t * 1e-15;
        *(hit.entering ? &span.in : &span.out) = hit;
        if (!hit.entering && !span_is_empty(span) && (!BUFFER_PUSH(spans, span) || first_only))
            return;
        inside = hit.entering;
    }
    span.out = (Boundary){.t = rest.t.max};
    if (inside)
        BUFFER_PUSH(spans, span);
}

void shape_spans(const Shape *shape, const Ray *ray, bool first_only, Buffer *spans,
                 int64_t *steps_left)
{
    const RayForm *form = shape->kind->form;
    if (form && form->spans)
        form->spans(shape, ray, first_only, spans);
    else
        spans_by_hits(shape, *ray, first_only, spans, steps_left);
}

bool shape_intersects(const Shape *shape, const Ray *ray, int64_t *steps_left)
{
    const RayForm *form = shape->kind->form;
    if (form && form->intersects)
        return form->intersects(shape, ray);
    Boundary hit;
    Ray rest = *ray;
    if (starts_inside(shape, ray))
        return true;
    /* A ray that starts on the surface may leave it without having been inside. */
    while (shape_first_hit(shape, &rest, &hit, steps_left)) {
        rest.t.min = hit.t + JUST_PAST;
        if (hit.entering || hit.t > ray->t.min)
            return true;
    }
    return false;
}

Span span_meet(Span a, Span b)
{
    return (Span){a.in.t >= b.in.t ? a.in : b.in, a.out.t <= b.out.t ? a.out : b.out};
}

Span span_join(Span a, Span b)
{
    if (span_is_empty(a) || span_is_empty(b))
        return span_is_empty(a) ? b : a;
    return (Span){a.in.t <= b.in.t ? a.in : b.in, a.out.t >= b.out.t ? a.out : b.out};
}

Span span_in_slab(const Ray *ray, Vec3 center, Vec3 axis, double half_width)
{
    double start = vec3_dot(vec3_sub(ray->origin, center), axis);
    double rate = vec3_dot(ray->direction, axis);
    if (rate == 0)
        return fabs(start) < half_width ? FULL_SPAN : NO_SPAN;
    double ahead = copysign(half_width, rate);
    Vec3 far_side = vec3_scale(axis, copysign(1, rate));
    return (Span){{(-ahead - start) / rate, vec3_scale(far_side, -1), true},
                  {(ahead - start) / rate, far_side, false}};
}

Span span_in_round(const Ray *ray, Vec3 center, Vec3 axis, double radius)
{
    Vec3 start = vec3_sub(ray->origin, center);
    start = vec3_step(start, axis, -vec3_dot(start, axis));
    Vec3 rate = vec3_step(ray->direction, axis, -vec3_dot(ray->direction, axis));
    double speed_squared = vec3_dot(rate, rate);
    if (speed_squared < 1e-30)
        return vec3_length(start) < radius ? FULL_SPAN : NO_SPAN;

    /* This solves from the closest approach, since the textbook discriminant cancels for a distant
     * origin. */
    double t = -vec3_dot(start, rate) / speed_squared;
    Vec3 nearest = vec3_step(start, rate, t);
    double room = radius * radius - vec3_dot(nearest, nearest);
    if (room <= 0)
        return NO_SPAN;
    double half = sqrt(room / speed_squared);
    return (Span){{t - half, vec3_divide(vec3_step(nearest, rate, -half), radius), true},
                  {t + half, vec3_divide(vec3_step(nearest, rate, half), radius), false}};
}

Range ray_in_box(const Ray *ray, Box box)
{
    Range t = ray->t;
    for (int axis = 0; axis < 3; axis++) {
        double start = ray->origin.at[axis];
        double rate = ray->direction.at[axis];
        if (rate == 0 && (start < box.min.at[axis] || start > box.max.at[axis]))
            return (Range){INFINITY, -INFINITY};
        if (rate == 0)
            continue;
        double a = (box.min.at[axis] - start) / rate;
        double b = (box.max.at[axis] - start) / rate;
        t = (Range){MAX(t.min, MIN(a, b)), MIN(t.max, MAX(a, b))};
    }
    return t;
}

bool convex_first_hit(Span span, const Ray *ray, Boundary *hit)
{
    *hit = span.in.t >= ray->t.min ? span.in : span.out;
    return !span_is_empty(span) && hit->t >= ray->t.min && hit->t <= ray->t.max;
}

bool convex_intersects(Span span, const Ray *ray)
{
    return !span_is_empty(span) && span.in.t <= ray->t.max && span.out.t > ray->t.min;
}

void convex_spans(Span span, const Ray *ray, Buffer *spans)
{
    if (!convex_intersects(span, ray))
        return;
    span = span_meet(span, (Span){{ray->t.min, .entering = true}, {.t = ray->t.max}});
    BUFFER_PUSH(spans, span);
}
