/* A cylinder with flat caps, which is an infinite cylinder cut by a slab. */
#include "engine/field/form.h"

static bool cylinder_finish(Shape *shape, Error *error)
{
    if (shape->half_size.x == 0)
        return FAIL(error, ERROR_BAD_REQUEST, "a cylinder's from and to must differ");
    Vec3 extent;
    for (int i = 0; i < 3; i++) {
        double along = fabs(shape->axes[0].at[i]);
        extent.at[i] = along * shape->half_size.x + sqrt(MAX(1 - along * along, 0)) * shape->radius;
    }
    shape->bounds = (Box){vec3_sub(shape->center, extent), vec3_add(shape->center, extent)};
    return true;
}

static double cylinder_distance(const Shape *shape, Vec3 offset)
{
    double along = vec3_dot(offset, shape->axes[0]);
    double past_cap = fabs(along) - shape->half_size.x;
    double past_wall = vec3_length(vec3_step(offset, shape->axes[0], -along)) - shape->radius;
    if (past_cap > 0 && past_wall > 0)
        return sqrt(past_cap * past_cap + past_wall * past_wall);
    return MAX(past_cap, past_wall);
}

static Span cylinder_span(const Shape *shape, const Ray *ray)
{
    return span_meet(span_in_round(ray, shape->center, shape->axes[0], shape->radius),
                     span_in_slab(ray, shape->center, shape->axes[0], shape->half_size.x));
}

CONVEX_FORM(cylinder_form, cylinder_span);

const ShapeKind cylinder_kind = {
    CYLINDER_DESCRIPTION,
    .finish = cylinder_finish,
    .distance = cylinder_distance,
    .form = &cylinder_form,
};
