/* A capsule: every point within a radius of a line segment. */
#include "engine/field/form.h"

static bool capsule_finish(Shape *shape, Error *error)
{
    (void)error;
    Vec3 half = vec3_scale(shape->axes[0], shape->half_size.x);
    Box axis = box_around(vec3_sub(shape->center, half), vec3_add(shape->center, half));
    shape->bounds = box_grow(axis, shape->radius);
    return true;
}

static double capsule_distance(const Shape *shape, Vec3 offset)
{
    double along = vec3_dot(offset, shape->axes[0]);
    along = CLAMP(along, -shape->half_size.x, shape->half_size.x);
    return vec3_length(vec3_step(offset, shape->axes[0], -along)) - shape->radius;
}

static Span capsule_span(const Shape *shape, const Ray *ray)
{
    Span tube = span_in_round(ray, shape->center, shape->axes[0], shape->radius);
    if (span_is_empty(tube))
        return tube;
    Span span = NO_SPAN;
    for (int side = -1; side <= 1; side += 2) {
        Vec3 end = vec3_step(shape->center, shape->axes[0], side * shape->half_size.x);
        span = span_join(span, span_in_round(ray, end, vec3_splat(0), shape->radius));
    }
    return span_join(span, span_meet(tube, span_in_slab(ray, shape->center, shape->axes[0],
                                                        shape->half_size.x)));
}

CONVEX_FORM(capsule_form, capsule_span);

const ShapeKind capsule_kind = {
    CAPSULE_DESCRIPTION,
    .finish = capsule_finish,
    .distance = capsule_distance,
    .form = &capsule_form,
};
