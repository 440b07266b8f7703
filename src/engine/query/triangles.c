/* A watertight ray-triangle test by the signs of three triple products. Doubles decide the clear
 * cases, and 128-bit integers decide the rest. */
#include "engine/query/triangles.h"

/* This is in position units squared, and above the rounding error of an edge test anywhere in the
 * world. */
#define TOO_CLOSE_TO_CALL 0.25

enum {
    FIXED_UNIT = (1 << ORIGIN_BITS) / CELL_UNITS /* a position unit, in the origin's fixed point */
};

typedef struct Triangle {
    uint32_t vertices[3];
    const uint16_t *corners[3];
} Triangle;

/* Returns the ray's origin relative to the low corner of a chunk. */
static Fixed3 origin_from(const LatticeRay *ray, const int32_t chunk[3])
{
    Fixed3 origin = ray->exact_origin;
    for (int axis = 0; axis < 3; axis++)
        origin.at[axis] -= chunk[axis] * ((int64_t)CHUNK_CELLS << ORIGIN_BITS);
    return origin;
}

static inline Triangle triangle_at(const Mesh *mesh, size_t number)
{
    Triangle triangle;
    for (size_t i = 0; i < 3; i++) {
        triangle.vertices[i] = mesh_index(mesh, 3 * number + i);
        triangle.corners[i] = &mesh->positions[(size_t)3 * triangle.vertices[i]];
    }
    return triangle;
}

static Fixed3 edge_between(const uint16_t *from, const uint16_t *to)
{
    return (Fixed3){{to[0] - from[0], to[1] - from[1], to[2] - from[2]}};
}

/* Returns the sign of (origin − corner) · (a × b). */
static int exact_sign(const Fixed3 *origin, const LatticeRay *ray, const uint16_t *corner, Fixed3 a,
                      Fixed3 b)
{
    Wide gradient[3];
    Wide value = {0};
    for (int i = 0; i < 3; i++) {
        int j = (i + 1) % 3;
        int k = (i + 2) % 3;
        gradient[i] = wide_cross(a.at[j], b.at[k], a.at[k], b.at[j]);
        int64_t offset = origin->at[i] - (int64_t)corner[i] * FIXED_UNIT;
        value = wide_add(value, wide_scale(gradient[i], offset));
    }
    return lattice_ray_sign(ray, value, gradient);
}

/* Tests the infinite line through the origin along `direction`. Returns 1 if it leaves the solid
 * through the triangle, -1 if it enters, and 0 if it misses. */
static int exact_passage(const Fixed3 *origin, const LatticeRay *ray, Fixed3 direction,
                         const Triangle *triangle)
{
    int sum = 0;
    for (int i = 0; i < 3; i++) {
        const uint16_t *from = triangle->corners[i];
        sum += exact_sign(origin, ray, from, direction,
                          edge_between(from, triangle->corners[(i + 1) % 3]));
    }
    return sum / 3;
}

static bool lies_ahead(const Fixed3 *origin, const LatticeRay *ray, const Triangle *triangle,
                       int passage)
{
    const uint16_t *const *corners = triangle->corners;
    return exact_sign(origin, ray, corners[0], edge_between(corners[0], corners[1]),
                      edge_between(corners[0], corners[2])) == -passage;
}

/* Like exact_passage(), but tries doubles first. The corners are relative to the MeshRay's
 * entry. */
static inline int passage_of(const MeshRay *mesh_ray, const Triangle *triangle,
                             const Vec3 corners[3])
{
    const LatticeRay *ray = mesh_ray->ray;
    Vec3 turned_a = vec3_cross(ray->direction, corners[0]);
    double ab = vec3_dot(turned_a, corners[1]);
    double bc = vec3_dot(vec3_cross(ray->direction, corners[1]), corners[2]);
    double ca = -vec3_dot(turned_a, corners[2]);
    const double margin = TOO_CLOSE_TO_CALL;
    int left = (ab > margin) + (bc > margin) + (ca > margin);
    int right = (ab < -margin) + (bc < -margin) + (ca < -margin);
    if (left * right > 0)
        return 0;
    if (left + right == 3)
        return left > 0 ? 1 : -1;
    const Fixed3 origin = origin_from(ray, mesh_ray->chunk->cell);
    return exact_passage(&origin, ray, ray->exact_direction, triangle);
}

/* Returns the range of t in a cell that the ray passes through. It may start below 0. */
static Range span_of(const MeshRay *mesh_ray, const int cell[3])
{
    const LatticeRay *ray = mesh_ray->ray;
    Range t = {-INFINITY, INFINITY};
    for (int axis = 0; axis < 3; axis++) {
        int32_t low = mesh_ray->chunk->cell[axis] * CHUNK_CELLS + cell[axis];
        int forward = ray->exact_direction.at[axis] > 0;
        double in = (low + !forward - ray->origin.at[axis]) * ray->inverse.at[axis];
        double out = (low + forward - ray->origin.at[axis]) * ray->inverse.at[axis];
        if (ray->exact_direction.at[axis] != 0)
            t = (Range){MAX(t.min, in), MIN(t.max, out)};
    }
    return t;
}

static TriangleHit measure(const MeshRay *mesh_ray, const Triangle *triangle, const Vec3 corners[3])
{
    const Vec3 direction = mesh_ray->ray->direction;
    Vec3 normal = vec3_cross(vec3_sub(corners[1], corners[0]), vec3_sub(corners[2], corners[0]));
    double facing = vec3_dot(normal, direction);
    double units = facing != 0 ? vec3_dot(normal, corners[0]) / facing : 0;

    int nearest = 0;
    double least = INFINITY;
    for (int i = 0; i < 3; i++) {
        Vec3 offset = vec3_step(corners[i], direction, -units);
        double distance = vec3_dot(offset, offset);
        nearest += (i - nearest) * (distance < least);
        least = MIN(least, distance);
    }
    return (TriangleHit){.t = mesh_ray->chunk->t_enter + units / CELL_UNITS,
                         .material = mesh_ray->mesh->materials[triangle->vertices[nearest]],
                         .normal = normal};
}

static void add_crossing(const MeshRay *mesh_ray, const int cell[3], const Triangle *triangle,
                         const Vec3 corners[3], int passage, CellHits *found)
{
    const Range span = span_of(mesh_ray, cell);
    if (span.min <= 0) {
        const Fixed3 origin = origin_from(mesh_ray->ray, mesh_ray->chunk->cell);
        if (!lies_ahead(&origin, mesh_ray->ray, triangle, passage))
            return;
    }
    TriangleHit hit = measure(mesh_ray, triangle, corners);
    hit.t = MAX(CLAMP(hit.t, span.min, span.max), 0);
    hit.entering = passage < 0;
    found->t_exit = span.max;
    int place = found->count++;
    for (; place > 0 && found->hits[place - 1].t > hit.t; place--)
        found->hits[place] = found->hits[place - 1];
    found->hits[place] = hit;
}

bool triangles_cross(const MeshRay *mesh_ray, const Cell *cell, CellHits *found)
{
    const Mesh *mesh = mesh_ray->mesh;
    const uint32_t *entry = cell->entry;
    found->count = 0;
    for (uint32_t number = entry[0] >> 8; number < entry[1] >> 8; number++) {
        Triangle triangle = triangle_at(mesh, number);
        Vec3 corners[3];
        for (int i = 0; i < 3; i++) {
            const uint16_t *at = triangle.corners[i];
            corners[i] = vec3_sub(vec3(at[0], at[1], at[2]), mesh_ray->entry);
        }
        int passage = passage_of(mesh_ray, &triangle, corners);
        if (passage != 0)
            add_crossing(mesh_ray, cell->at, &triangle, corners, passage, found);
    }
    return found->count > 0;
}

/* Counts the crossings between the origin and its cell's low corner, whose side is known. */
int triangles_winding(const Mesh *mesh, const LatticeRay *ray)
{
    int32_t chunk[3];
    int cell[3];
    for (int axis = 0; axis < 3; axis++) {
        chunk[axis] = lattice_ray_first_cell(ray, axis) >> CHUNK_SHIFT;
        cell[axis] = lattice_ray_first_cell(ray, axis) & (CHUNK_CELLS - 1);
    }
    int winding = mesh_corner_solid(mesh, cell[0], cell[1], cell[2]);
    if (!mesh->index || !(mesh->index->rows[cell[1]][cell[2]] >> cell[0] & 1))
        return winding;

    const Fixed3 origin = origin_from(ray, chunk);
    Fixed3 to_corner;
    for (int axis = 0; axis < 3; axis++)
        to_corner.at[axis] = ((int64_t)cell[axis] << ORIGIN_BITS) - origin.at[axis];
    const uint32_t *entry = cell_index_find(mesh->index, cell[0], cell[1], cell[2]);
    for (uint32_t number = entry[0] >> 8; number < entry[1] >> 8; number++) {
        Triangle triangle = triangle_at(mesh, number);
        int passage = exact_passage(&origin, ray, to_corner, &triangle);
        if (passage != 0 && lies_ahead(&origin, ray, &triangle, passage))
            winding += passage;
    }
    return winding;
}
