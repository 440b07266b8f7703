/* Finds the closest points between a triangle and a vertical segment, which is a capsule's axis.
 * The function keeps no state, so any thread may call it. */
#pragma once

#include "core/vec3.h"

typedef struct Nearest {
    double distance;
    Vec3 on_triangle;
    Vec3 away; /* from `on_triangle` to the segment */
} Nearest;

/* The segment runs `half_height` up and down from `center`. The triangle must have an area. */
Nearest nearest_points(Vec3 center, double half_height, const Vec3 corners[3]);

/* Returns the first of the corners that are nearest to the point. */
int nearest_corner(const Vec3 corners[3], Vec3 point);
