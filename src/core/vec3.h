/* Vectors, boxes and ranges in double precision. They are plain values. */
#pragma once

#include <math.h>
#include <stdbool.h>

#include "core/macros.h"

typedef union Vec3 {
    struct {
        double x, y, z;
    };
    double at[3];
} Vec3;

typedef struct Box {
    Vec3 min, max;
} Box;

typedef struct Range {
    double min, max;
} Range;

static inline Vec3 vec3(double x, double y, double z)
{
    return (Vec3){.at = {x, y, z}};
}

static inline Vec3 vec3_splat(double value)
{
    return vec3(value, value, value);
}

static inline Vec3 vec3_add(Vec3 a, Vec3 b)
{
    return vec3(a.x + b.x, a.y + b.y, a.z + b.z);
}

static inline Vec3 vec3_sub(Vec3 a, Vec3 b)
{
    return vec3(a.x - b.x, a.y - b.y, a.z - b.z);
}

static inline Vec3 vec3_scale(Vec3 a, double factor)
{
    return vec3(a.x * factor, a.y * factor, a.z * factor);
}

static inline Vec3 vec3_divide(Vec3 a, double divisor)
{
    return vec3(a.x / divisor, a.y / divisor, a.z / divisor);
}

/* Returns a + b·factor. */
static inline Vec3 vec3_step(Vec3 a, Vec3 b, double factor)
{
    return vec3_add(a, vec3_scale(b, factor));
}

static inline Vec3 vec3_min(Vec3 a, Vec3 b)
{
    return vec3(MIN(a.x, b.x), MIN(a.y, b.y), MIN(a.z, b.z));
}

static inline Vec3 vec3_max(Vec3 a, Vec3 b)
{
    return vec3(MAX(a.x, b.x), MAX(a.y, b.y), MAX(a.z, b.z));
}

static inline Vec3 vec3_abs(Vec3 a)
{
    return vec3(fabs(a.x), fabs(a.y), fabs(a.z));
}

static inline double vec3_largest(Vec3 a)
{
    return MAX(a.x, MAX(a.y, a.z));
}

static inline double vec3_dot(Vec3 a, Vec3 b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static inline Vec3 vec3_cross(Vec3 a, Vec3 b)
{
    return vec3(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x);
}

static inline double vec3_length(Vec3 a)
{
    return sqrt(vec3_dot(a, a));
}

/* The vector may be tiny or huge, but must not be zero. */
static inline Vec3 vec3_normalize(Vec3 a)
{
    a = vec3_divide(a, vec3_largest(vec3_abs(a)));
    return vec3_divide(a, vec3_length(a));
}

static inline Box box_around(Vec3 a, Vec3 b)
{
    return (Box){vec3_min(a, b), vec3_max(a, b)};
}

static inline Box box_join(Box a, Box b)
{
    return (Box){vec3_min(a.min, b.min), vec3_max(a.max, b.max)};
}

static inline Box box_grow(Box box, double margin)
{
    return (Box){vec3_sub(box.min, vec3_splat(margin)), vec3_add(box.max, vec3_splat(margin))};
}

static inline Vec3 box_center(Box box)
{
    return vec3_scale(vec3_add(box.min, box.max), 0.5);
}

static inline bool boxes_meet(Box a, Box b)
{
    return vec3_largest(vec3_max(vec3_sub(a.min, b.max), vec3_sub(b.min, a.max))) <= 0;
}

/* Returns the gap between two boxes, which is zero if they touch. */
static inline double box_distance(Box a, Box b)
{
    Vec3 gap = vec3_max(vec3_sub(a.min, b.max), vec3_sub(b.min, a.max));
    return vec3_length(vec3_max(gap, vec3_splat(0)));
}
