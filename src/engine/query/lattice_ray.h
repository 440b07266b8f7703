/* A ray in fixed point, for exact geometric predicates. It is a plain value.
 *
 * The origin and the direction are rounded to fixed point, so that integers can decide whenever
 * floating point is too close to call. Exact ties are broken by symbolic perturbation: the origin
 * is moved by ever smaller amounts back along the ray, then up, then along +x, then along +z. So
 * the ray never meets an edge or a corner, of a cell or of a triangle, and every test agrees on
 * which side it passes. */
#pragma once

#include <stdbool.h>

#include "core/vec3.h"
#include "engine/query/wide.h"

enum {
    ORIGIN_BITS = 28,
    DIRECTION_BITS = 52,
};

typedef struct Fixed3 {
    int64_t at[3];
} Fixed3;

/* Lengths are cells of one level, and t runs from 0 to `length`. */
typedef struct LatticeRay {
    Vec3 origin;
    Vec3 direction; /* of unit length */
    Vec3 inverse;
    double length;
    Fixed3 exact_origin;
    Fixed3 exact_direction;
} LatticeRay;

/* Sets `ray` to the part of a ray that lies within `extent` of the world's origin along each axis,
 * and `start` to the t at which that part begins. Returns false if there is no such part. */
bool lattice_ray_clip(LatticeRay *ray, Vec3 origin, Vec3 unit_direction, Range t, double extent,
                      double *start);

static inline Vec3 lattice_ray_at(const LatticeRay *ray, double t)
{
    return vec3_step(ray->origin, ray->direction, t);
}

/* Returns the lattice cell that the ray starts in. An origin on a plane counts as just short of
 * it. */
static inline int32_t lattice_ray_first_cell(const LatticeRay *ray, int axis)
{
    return (int32_t)((ray->exact_origin.at[axis] - (ray->direction.at[axis] > 0)) >> ORIGIN_BITS);
}

/* Whether the ray meets lattice plane `a` before plane `b`. The ray must move along both axes. */
bool lattice_ray_meets_first(const LatticeRay *ray, int a_axis, int64_t a, int b_axis, int64_t b);

/* Returns the sign of value + gradient · (the perturbation), which is 0 only for a zero
 * gradient. */
int lattice_ray_sign(const LatticeRay *ray, Wide value, const Wide gradient[3]);
