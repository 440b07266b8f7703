/* A sphere, which is the simplest example of a kind of shape. */
#include "engine/field/form.h"

static bool sphere_finish(Shape *shape, Error *error)
{
    (void)error;
    shape->bounds = box_grow((Box){shape->center, shape->center}, shape->radius);
    return true;
}

static double sphere_distance(const Shape *shape, Vec3 offset)
{
    return vec3_length(offset) - shape->radius;
}

static Span sphere_span(const Shape *shape, const Ray *ray)
{
    return span_in_round(ray, shape->center, vec3_splat(0), shape->radius);
}

CONVEX_FORM(sphere_form, sphere_span);

const ShapeKind sphere_kind = {
    SPHERE_DESCRIPTION,
    .finish = sphere_finish,
    .distance = sphere_distance,
    .form = &sphere_form,
};
