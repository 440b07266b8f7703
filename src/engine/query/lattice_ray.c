#include "engine/query/lattice_ray.h"

static bool clip_range(Vec3 origin, Vec3 direction, double extent, Range *t)
{
    /* Most rays are far from the walls, and need no division. */
    if (t->min >= 0 && vec3_largest(vec3_abs(origin)) + t->max < extent - 1)
        return t->min <= t->max;
    for (int axis = 0; axis < 3; axis++) {
        double from = origin.at[axis];
        double step = direction.at[axis];
        if (step == 0) {
            if (fabs(from) > extent)
                return false;
            continue;
        }
        t->min = MAX(t->min, (-copysign(extent, step) - from) / step);
        t->max = MIN(t->max, (copysign(extent, step) - from) / step);
    }
    return t->min <= t->max;
}

bool lattice_ray_clip(LatticeRay *ray, Vec3 origin, Vec3 unit_direction, Range t, double extent,
                      double *start)
{
    const double origin_scale = (double)((int64_t)1 << ORIGIN_BITS);
    const double direction_scale = (double)((int64_t)1 << DIRECTION_BITS);
    if (!clip_range(origin, unit_direction, extent, &t))
        return false;
    origin = vec3_step(origin, unit_direction, t.min);
    for (int axis = 0; axis < 3; axis++) {
        int64_t from = llrint(CLAMP(origin.at[axis], -extent, extent) * origin_scale);
        int64_t step = llrint(unit_direction.at[axis] * direction_scale);
        ray->exact_origin.at[axis] = from;
        ray->exact_direction.at[axis] = step;
        ray->origin.at[axis] = (double)from / origin_scale;
        ray->direction.at[axis] = (double)step / direction_scale;
        ray->inverse.at[axis] = step ? direction_scale / (double)step : 0;
    }
    ray->length = MIN(t.max - t.min, 4 * extent);
    *start = t.min;
    return true;
}

bool lattice_ray_meets_first(const LatticeRay *ray, int a_axis, int64_t a, int b_axis, int64_t b)
{
    /* This finds the sign of t(b) − t(a), with both divisions multiplied out. */
    int64_t a_step = ray->exact_direction.at[a_axis];
    int64_t b_step = ray->exact_direction.at[b_axis];
    int64_t a_distance = a * ((int64_t)1 << ORIGIN_BITS) - ray->exact_origin.at[a_axis];
    int64_t b_distance = b * ((int64_t)1 << ORIGIN_BITS) - ray->exact_origin.at[b_axis];
    Wide gradient[3] = {0};
    gradient[a_axis] = wide_of(b_step);
    gradient[b_axis] = wide_of(-a_step);
    int sign = lattice_ray_sign(ray, wide_cross(b_distance, a_step, a_distance, b_step), gradient);
    return (sign > 0) == ((a_step > 0) == (b_step > 0));
}

int lattice_ray_sign(const LatticeRay *ray, Wide value, const Wide gradient[3])
{
    if (wide_sign(value) == 0) {
        for (int axis = 0; axis < 3; axis++)
            value = wide_subtract(value, wide_scale(gradient[axis], ray->exact_direction.at[axis]));
    }
    if (wide_sign(value) == 0)
        value = gradient[wide_sign(gradient[1]) ? 1 : wide_sign(gradient[0]) ? 0 : 2];
    return wide_sign(value);
}
