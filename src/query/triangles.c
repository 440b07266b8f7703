#include "query/triangles.h"

/* In position units squared; above the rounding error of an edge test anywhere in the world. */
#define TOO_CLOSE_TO_CALL 0.25

enum {
    FIXED_UNIT = (1 << ORIGIN_BITS) / CELL_UNITS /* a position unit, in the origin's fixed point */
};

typedef struct Triangle {
    uint32_t vertices[3];
    const uint16_t *corners[3];
} Triangle;

/* The triangles of a cell, and the line's origin as seen from their chunk's low corner. */
typedef struct Patch {
    const Mesh *mesh;
    uint32_t first, end;
    Fixed3 origin;
} Patch;

static Patch patch_at(const Mesh *mesh, const int32_t cell[3], const Line *line)
{
    const int32_t last = CHUNK_CELLS - 1;
    const uint32_t *entry =
        cell_index_find(mesh->index, cell[0] & last, cell[1] & last, cell[2] & last);
    Patch patch = {mesh, entry[0] >> 8, entry[1] >> 8, line->exact_origin};
    for (int axis = 0; axis < 3; axis++)
        patch.origin.at[axis] -= (cell[axis] & ~last) * ((int64_t)1 << ORIGIN_BITS);
    return patch;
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

/* The sign of (origin − corner) · (a × b). */
static int exact_sign(const Patch *patch, const Line *line, const uint16_t *corner, Fixed3 a,
                      Fixed3 b)
{
    Wide gradient[3];
    Wide value = 0;
    for (int i = 0; i < 3; i++) {
        int j = (i + 1) % 3;
        int k = (i + 2) % 3;
        gradient[i] = (Wide)a.at[j] * b.at[k] - (Wide)a.at[k] * b.at[j];
        value += gradient[i] * (patch->origin.at[i] - (int64_t)corner[i] * FIXED_UNIT);
    }
    return line_sign(line, value, gradient);
}

/* For a line through the origin: 1 if it leaves the solid through the triangle, −1 if it enters,
 * and 0 if it misses. */
static int exact_passage(const Patch *patch, const Line *line, Fixed3 direction,
                         const Triangle *triangle)
{
    int sum = 0;
    for (int i = 0; i < 3; i++) {
        const uint16_t *from = triangle->corners[i];
        sum += exact_sign(patch, line, from, direction,
                          edge_between(from, triangle->corners[(i + 1) % 3]));
    }
    return sum / 3;
}

static bool lies_ahead(const Patch *patch, const Line *line, const Triangle *triangle, int passage)
{
    const uint16_t *const *corners = triangle->corners;
    return exact_sign(patch, line, corners[0], edge_between(corners[0], corners[1]),
                      edge_between(corners[0], corners[2])) == -passage;
}

/* As exact_passage(), for corners given relative to a point on the line. */
static inline int passage_of(const Patch *patch, const Line *line, const Triangle *triangle,
                             const Vec3 corners[3])
{
    Vec3 turned_a = vec3_cross(line->direction, corners[0]);
    double ab = vec3_dot(turned_a, corners[1]);
    double bc = vec3_dot(vec3_cross(line->direction, corners[1]), corners[2]);
    double ca = -vec3_dot(turned_a, corners[2]);
    double least = MIN(ab, MIN(bc, ca));
    double most = MAX(ab, MAX(bc, ca));
    if (least < -TOO_CLOSE_TO_CALL && most > TOO_CLOSE_TO_CALL)
        return 0;
    if (least > TOO_CLOSE_TO_CALL || most < -TOO_CLOSE_TO_CALL)
        return least > 0 ? 1 : -1;
    return exact_passage(patch, line, line->exact_direction, triangle);
}

static Crossing measure(const Mesh *mesh, const Walker *cell, const Line *line,
                        const Triangle *triangle, const Vec3 corners[3])
{
    Vec3 normal = vec3_cross(vec3_sub(corners[1], corners[0]), vec3_sub(corners[2], corners[0]));
    double facing = vec3_dot(normal, line->direction);
    double units = facing != 0 ? vec3_dot(normal, corners[0]) / facing : 0;
    double t = cell->t_enter + units / CELL_UNITS;

    int nearest = 0;
    double distances[3];
    for (int i = 0; i < 3; i++) {
        Vec3 offset = vec3_step(corners[i], line->direction, -units);
        distances[i] = vec3_dot(offset, offset);
        nearest = distances[i] < distances[nearest] ? i : nearest;
    }
    return (Crossing){.t = CLAMP(t, cell->t_enter, cell->t_exit),
                      .material = mesh->materials[triangle->vertices[nearest]],
                      .normal = normal};
}

int triangles_cross(const Mesh *mesh, const Walker *cell, const Line *line,
                    Crossing crossings[MAX_CELL_CROSSINGS])
{
    Patch patch = patch_at(mesh, cell->cell, line);
    const int64_t *origin = patch.origin.at;
    Vec3 entry = vec3_step(
        vec3_divide(vec3((double)origin[0], (double)origin[1], (double)origin[2]), FIXED_UNIT),
        line->direction, cell->t_enter * CELL_UNITS);

    int count = 0;
    for (uint32_t number = patch.first; number < patch.end; number++) {
        Triangle triangle = triangle_at(mesh, number);
        Vec3 corners[3];
        for (int i = 0; i < 3; i++) {
            const uint16_t *at = triangle.corners[i];
            corners[i] = vec3_sub(vec3(at[0], at[1], at[2]), entry);
        }
        int passage = passage_of(&patch, line, &triangle, corners);
        if (passage == 0 ||
            (cell->entry_axis == AT_ORIGIN && !lies_ahead(&patch, line, &triangle, passage)))
            continue;

        Crossing crossing = measure(mesh, cell, line, &triangle, corners);
        crossing.entering = passage < 0;
        int place = count++;
        for (; place > 0 && crossings[place - 1].t > crossing.t; place--)
            crossings[place] = crossings[place - 1];
        crossings[place] = crossing;
    }
    return count;
}

/* Counts crossings on the way from the origin to its cell's low corner, whose side is known. */
int triangles_winding(const Mesh *mesh, const Line *line)
{
    Walker walker;
    walker_init(&walker, line, 0);
    const int32_t last = CHUNK_CELLS - 1;
    const int32_t *cell = walker.cell;
    int winding = mesh_corner_solid(mesh, cell[0] & last, cell[1] & last, cell[2] & last);
    if (!mesh->index ||
        !(mesh->index->rows[cell[1] & last][cell[2] & last] >> (cell[0] & last) & 1))
        return winding;

    Patch patch = patch_at(mesh, cell, line);
    Fixed3 to_corner;
    for (int axis = 0; axis < 3; axis++)
        to_corner.at[axis] = ((int64_t)(cell[axis] & last) << ORIGIN_BITS) - patch.origin.at[axis];
    for (uint32_t number = patch.first; number < patch.end; number++) {
        Triangle triangle = triangle_at(mesh, number);
        int passage = exact_passage(&patch, line, to_corner, &triangle);
        if (passage != 0 && lies_ahead(&patch, line, &triangle, passage))
            winding += passage;
    }
    return winding;
}
