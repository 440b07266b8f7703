#include "engine/query/nearest.h"

#include <stdbool.h>

typedef struct Search {
    Vec3 center;
    double half_height;
    Nearest best; /* `distance` is squared until the search ends */
} Search;

static void consider(Search *search, Vec3 on_triangle)
{
    Vec3 away = vec3_sub(search->center, on_triangle);
    away.y -= CLAMP(away.y, -search->half_height, search->half_height);
    if (vec3_dot(away, away) < search->best.distance)
        search->best = (Nearest){vec3_dot(away, away), on_triangle, away};
}

static Vec3 along_edge(Vec3 from, Vec3 edge, Vec3 toward, Vec3 projected)
{
    double length_squared = vec3_dot(projected, projected);
    double t =
        length_squared > 0 ? vec3_dot(vec3_sub(toward, from), projected) / length_squared : 0;
    return vec3_step(from, edge, CLAMP(t, 0, 1));
}

static bool is_within(Vec3 point, const Vec3 corners[3], Vec3 normal)
{
    for (int i = 0; i < 3; i++) {
        Vec3 edge = vec3_sub(corners[(i + 1) % 3], corners[i]);
        if (vec3_dot(vec3_cross(edge, vec3_sub(point, corners[i])), normal) < 0)
            return false;
    }
    return true;
}

/* The triangle's nearest point is nearest either to an end of the segment or to the vertical line
 * through it, so both kinds of candidate are tried. */
Nearest nearest_points(Vec3 center, double half_height, const Vec3 corners[3])
{
    Search search = {center, half_height, {.distance = INFINITY}};
    Vec3 normal = vec3_cross(vec3_sub(corners[1], corners[0]), vec3_sub(corners[2], corners[0]));
    for (int side = half_height > 0 ? -1 : 1; side <= 1; side += 2) {
        Vec3 end = vec3(center.x, center.y + side * half_height, center.z);
        Vec3 foot = vec3_step(
            end, normal, vec3_dot(vec3_sub(corners[0], end), normal) / vec3_dot(normal, normal));
        if (is_within(foot, corners, normal)) {
            consider(&search, foot);
            continue;
        }
        for (int i = 0; i < 3; i++) {
            Vec3 edge = vec3_sub(corners[(i + 1) % 3], corners[i]);
            consider(&search, along_edge(corners[i], edge, end, edge));
        }
    }
    for (int i = 0; i < 3 && half_height > 0; i++) {
        Vec3 edge = vec3_sub(corners[(i + 1) % 3], corners[i]);
        consider(&search, along_edge(corners[i], edge, center, vec3(edge.x, 0, edge.z)));
    }
    if (half_height > 0 && normal.y != 0) {
        Vec3 pierced = center;
        pierced.y += vec3_dot(vec3_sub(corners[0], center), normal) / normal.y;
        if (is_within(pierced, corners, normal))
            consider(&search, pierced);
    }
    search.best.distance = sqrt(search.best.distance);
    return search.best;
}

int nearest_corner(const Vec3 corners[3], Vec3 point)
{
    int nearest = 0;
    for (int i = 1; i < 3; i++) {
        if (vec3_length(vec3_sub(corners[i], point)) <
            vec3_length(vec3_sub(corners[nearest], point)))
            nearest = i;
    }
    return nearest;
}
