/* A rotated box, which is the intersection of three slabs. */
#include "engine/field/form.h"

static bool box_finish(Shape *shape, Error *error)
{
    (void)error;
    Vec3 extent = vec3_splat(0);
    for (int i = 0; i < 3; i++)
        extent = vec3_step(extent, vec3_abs(shape->axes[i]), shape->half_size.at[i]);
    shape->bounds = (Box){vec3_sub(shape->center, extent), vec3_add(shape->center, extent)};
    return true;
}

static double box_signed_distance(const Shape *shape, Vec3 offset)
{
    Vec3 local = vec3(vec3_dot(offset, shape->axes[0]), vec3_dot(offset, shape->axes[1]),
                      vec3_dot(offset, shape->axes[2]));
    Vec3 beyond = vec3_sub(vec3_abs(local), shape->half_size);
    double farthest = vec3_largest(beyond);
    return farthest > 0 ? vec3_length(vec3_max(beyond, vec3_splat(0))) : farthest;
}

static Span box_span(const Shape *shape, const Ray *ray)
{
    Span span = FULL_SPAN;
    for (int i = 0; i < 3; i++)
        span = span_meet(span,
                         span_in_slab(ray, shape->center, shape->axes[i], shape->half_size.at[i]));
    return span;
}

CONVEX_FORM(box_form, box_span);

const ShapeKind box_kind = {
    BOX_DESCRIPTION,
    .finish = box_finish,
    .distance = box_signed_distance,
    .form = &box_form,
};
