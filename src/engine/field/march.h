/* Ray marching (sphere tracing) finds surfaces that have no closed form, by steps too short to pass
 * through one. Lengths are level-0 cells. These functions keep no state, so any thread may call
 * them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "core/vec3.h"

typedef struct Ray {
    Vec3 origin;
    Vec3 direction; /* of unit length */
    Range t;
} Ray;

static inline Vec3 ray_at(const Ray *ray, double t)
{
    return vec3_step(ray->origin, ray->direction, t);
}

/* A boundary is a place where a ray crosses a surface. */
typedef struct Boundary {
    double t;
    Vec3 normal; /* out of the solid; zero if it is unknown, or if the ray merely ends here */
    bool entering;
} Boundary;

/* The value at a point, with conservative bounds on how it changes in one direction. */
typedef struct DistanceBound {
    double value;     /* negative in solid */
    double slope;     /* the value changes no faster than this */
    double horizon;   /* `slope` holds for this distance */
    double clearance; /* the value keeps its sign for at least this distance */
} DistanceBound;

static inline DistanceBound bound_of(double value, double slope, double horizon)
{
    return (DistanceBound){value, slope, horizon,
                           slope > 0 ? MIN(fabs(value) / slope, horizon) : horizon};
}

/* Returns the bound for the greater of two values, which is air wherever either is. */
static inline DistanceBound bound_greater(DistanceBound a, DistanceBound b)
{
    double in_air = MAX(a.value >= 0 ? a.clearance : 0, b.value >= 0 ? b.clearance : 0);
    double value = MAX(a.value, b.value);
    return (DistanceBound){value, MAX(a.slope, b.slope), MIN(a.horizon, b.horizon),
                           value >= 0 ? in_air : MIN(a.clearance, b.clearance)};
}

typedef struct Marcher {
    DistanceBound (*distance_bound)(const void *scene, Vec3 point, Vec3 direction);
    const void *scene;
    int64_t *steps_left;
} Marcher;

/* No step is shorter, so a wall or a gap that is thinner along the ray may be missed. */
#define MARCH_LEAST_STEP (1.0 / 1024)

typedef enum MarchResult {
    MARCH_CLEAR,
    MARCH_CROSSED,
    MARCH_EXHAUSTED, /* the steps ran out, so the ray may or may not hit */
} MarchResult;

static inline bool march_is_inside(const Marcher *marcher, const Ray *ray)
{
    return marcher->distance_bound(marcher->scene, ray_at(ray, ray->t.min), ray->direction).value <
           0;
}

/* Finds the ray's first crossing, without its normal, and moves the ray's start just past it. */
MarchResult march(const Marcher *marcher, Ray *ray, Boundary *boundary);

/* Estimates a normal by central differences. Returns `fallback` where the gradient is zero. */
Vec3 march_normal(const Marcher *marcher, Vec3 point, Vec3 fallback);
