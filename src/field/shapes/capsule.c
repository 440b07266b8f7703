#include "field/shape.h"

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

const ShapeKind capsule_kind = {
    .name = "capsule",
    .required = 1U << SHAPE_FROM | 1U << SHAPE_TO | 1U << SHAPE_RADIUS,
    .finish = capsule_finish,
    .distance = capsule_distance,
};
