#include "engine/field/march.h"

#define PRECISION 1e-9

/* The step for central differences is well above the rounding of the noise, which uses floats. */
#define NORMAL_SPAN (1.0 / 128)

static DistanceBound bound_at(const Marcher *marcher, const Ray *ray, double t)
{
    --*marcher->steps_left;
    return marcher->distance_bound(marcher->scene, ray_at(ray, t), ray->direction);
}

/* Bisects an interval whose ends lie on opposite sides of the surface. */
static Range bisect(const Marcher *marcher, const Ray *ray, Range t, bool starts_inside)
{
    for (double middle;
         t.max - t.min > PRECISION && (middle = (t.min + t.max) / 2) > t.min && middle < t.max;)
        *((bound_at(marcher, ray, middle).value < 0) == starts_inside ? &t.min : &t.max) = middle;
    return t;
}

MarchResult march(const Marcher *marcher, Ray *ray, Boundary *boundary)
{
    double t = ray->t.min;
    DistanceBound bound = bound_at(marcher, ray, t);
    const bool inside = bound.value < 0;
    while (t < ray->t.max) {
        if (*marcher->steps_left < 0)
            return MARCH_EXHAUSTED;
        Range step = {t, MIN(t + MAX(bound.clearance, MARCH_LEAST_STEP), ray->t.max)};
        bound = bound_at(marcher, ray, t = step.max);
        if ((bound.value < 0) != inside) {
            step = bisect(marcher, ray, step, inside);
            /* Zero is air, so the crossing is placed on that side. */
            *boundary = (Boundary){inside ? step.max : step.min, .entering = !inside};
            ray->t.min = step.max;
            return MARCH_CROSSED;
        }
    }
    return MARCH_CLEAR;
}

Vec3 march_normal(const Marcher *marcher, Vec3 point, Vec3 fallback)
{
    Vec3 gradient;
    for (int axis = 0; axis < 3; axis++) {
        Vec3 along = vec3_splat(0);
        along.at[axis] = 1;
        gradient.at[axis] =
            marcher->distance_bound(marcher->scene, vec3_step(point, along, NORMAL_SPAN), along)
                .value -
            marcher->distance_bound(marcher->scene, vec3_step(point, along, -NORMAL_SPAN), along)
                .value;
    }
    return vec3_largest(vec3_abs(gradient)) > 0 ? vec3_normalize(gradient) : fallback;
}
