/* Meshes a ball from signs and crossings alone, as a client would. This program links nothing but
 * the core, not even cmocka, so it also runs on any target that the core is ported to. */
#include <stdio.h>
#include <stdlib.h>

#include "core/mesher.h"
#include "core/stitcher.h"

#define CHECK(condition)                                                                           \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fprintf(stderr, "line %d: %s\n", __LINE__, #condition);                                \
            exit(1);                                                                               \
        }                                                                                          \
    } while (0)

enum {
    MAX_SIDES = 1 << 16,
    BALL_MATERIAL = 7,
};

/* In level-0 cells. */
static const double radius = 9.3;
static Vec3 center;

/* A side of a triangle, from one corner to the next. Each corner is a packed world position. */
typedef struct Side {
    uint64_t from, to;
} Side;

typedef struct Surface {
    Side sides[MAX_SIDES];
    size_t count;
    double volume;
} Surface;

static double distance_at(Vec3 point)
{
    return vec3_length(vec3_sub(point, center)) - radius;
}

/* Fills in the listed crossings of a lattice whose first point is `corner`. */
static void place_crossings(Crossings *crossings, Vec3 corner, double cell)
{
    for (size_t i = 0; i < crossings->count; i++) {
        Edge edge = crossings->edges[i];
        Vec3 at = vec3_sub(vec3(edge.at[0], edge.at[1], edge.at[2]), vec3_splat(EDGE_ORIGIN));
        Vec3 start = vec3_step(corner, at, cell);
        Vec3 end = start;
        end.at[edge.axis] += cell;
        double a = distance_at(start);
        double b = distance_at(end);
        CHECK((a < 0) != (b < 0));
        long step = lrint(a / (a - b) * EDGE_STEPS);
        Vec3 out = vec3_sub(start, center);
        crossings->steps[i] = (uint16_t)CLAMP(step, 1, EDGE_STEPS - 1);
        crossings->materials[i] = BALL_MATERIAL;
        normal_encode((float)out.x, (float)out.y, (float)out.z, &crossings->normals[2 * i]);
    }
}

static Mesh *primary_of(Mesher *mesher, ChunkKey key)
{
    Vec3 corner = key_box(key).min;
    double cell = 1 << key.lod;
    for (int y = 0; y < CHUNK_POINTS; y++) {
        for (int z = 0; z < CHUNK_POINTS; z++) {
            uint64_t row = 0;
            for (int x = 0; x < CHUNK_POINTS; x++)
                row |= (uint64_t)(distance_at(vec3_step(corner, vec3(x, y, z), cell)) < 0) << x;
            mesher->signs.at[y][z] = row;
        }
    }
    mesher_triangulate(mesher);
    place_crossings(&mesher->crossings, corner, cell);
    return mesher_primary(mesher);
}

/* Stitches one face of a chunk of level 1. */
static Mesh *secondary_of(Mesher *mesher, Stitcher *stitcher, ChunkKey key, int face)
{
    Vec3 corner = key_box(key).min;
    corner.at[face / 2] += face % 2 * 2 * CHUNK_CELLS;
    FaceSigns signs = {0};
    for (int v = 0; v < FACE_POINTS; v++) {
        for (int u = 0; u < FACE_POINTS; u++) {
            Vec3 point = corner;
            point.at[face_u_axis(face)] += u;
            point.at[face_v_axis(face)] += v;
            uint64_t *word = u < 64 ? &signs.rows[v].first : &signs.rows[v].last;
            *word |= (uint64_t)(distance_at(point) < 0) << u % 64;
        }
    }
    Mesh *primary = primary_of(mesher, key);
    CHECK(primary);
    stitcher_begin(stitcher, primary, 1U << face, CELL_UNITS / 4);
    stitcher_begin_face(stitcher, face, &signs, &mesher->crossings);
    place_crossings(&mesher->crossings, corner, 1);
    stitcher_add_face(stitcher, &mesher->crossings);
    Mesh *secondary = stitcher_finish(stitcher);
    free(primary);
    return secondary;
}

/* Adds a mesh's triangles, and frees it. The chunk must have no negative coordinate. */
static void surface_add(Surface *surface, ChunkKey key, Mesh *mesh)
{
    CHECK(mesh && surface->count + 3 * (size_t)mesh->triangle_count <= MAX_SIDES);
    for (size_t first = 0; first < 3 * (size_t)mesh->triangle_count; first += 3) {
        uint64_t packed[3] = {0};
        Vec3 corners[3];
        for (int i = 0; i < 3; i++) {
            size_t vertex = mesh_index(mesh, first + i);
            CHECK(vertex < mesh->vertex_count && mesh->materials[vertex] == BALL_MATERIAL);
            for (int axis = 0; axis < 3; axis++) {
                int units = (key.at[axis] * CHUNK_UNITS + mesh->positions[3 * vertex + axis])
                            << key.lod;
                packed[i] = packed[i] << 20 | (uint64_t)units;
                corners[i].at[axis] = (double)units / CELL_UNITS - center.at[axis];
            }
            CHECK(vec3_dot(normal_decode(&mesh->normals[2 * vertex]), corners[i]) > 0.8 * radius);
        }
        for (int i = 0; i < 3; i++)
            surface->sides[surface->count++] = (Side){packed[i], packed[(i + 1) % 3]};
        surface->volume += vec3_dot(corners[0], vec3_cross(corners[1], corners[2])) / 6;
    }
    free(mesh);
}

static int compare_sides(const void *left, const void *right)
{
    const Side *a = left;
    const Side *b = right;
    if (a->from != b->from)
        return a->from < b->from ? -1 : 1;
    return (a->to > b->to) - (a->to < b->to);
}

/* A surface is closed if every side is also met in the opposite direction. */
static bool is_closed(Surface *surface)
{
    qsort(surface->sides, surface->count, sizeof(Side), compare_sides);
    for (size_t i = 0; i < surface->count; i++) {
        Side opposite = {surface->sides[i].to, surface->sides[i].from};
        if (!bsearch(&opposite, surface->sides, surface->count, sizeof(Side), compare_sides))
            return false;
    }
    return true;
}

/* Checks that the surface is the whole ball, facing outwards, and empties it. */
static void check_ball(Surface *surface)
{
    CHECK(is_closed(surface));
    CHECK(fabs(surface->volume / (4 * acos(-1) / 3 * pow(radius, 3)) - 1) < 0.05);
    surface->count = 0;
    surface->volume = 0;
}

static void test_with(Simd simd)
{
    static Surface surface;
    Mesher *mesher = mesher_create(simd);
    Stitcher *stitcher = stitcher_create();
    CHECK(mesher && stitcher);

    const ChunkKey coarse = {1, {1, 1, 1}};
    const Vec3 middle = vec3_add(box_center(key_box(coarse)), vec3(0.3, 0.6, -0.2));
    center = middle;
    surface_add(&surface, coarse, primary_of(mesher, coarse));
    check_ball(&surface);

    /* The ball lies across each face in turn, with finer chunks on the other side. */
    for (int face = 0; face < FACE_COUNT; face++) {
        center = middle;
        center.at[face / 2] += face % 2 ? CHUNK_CELLS : -CHUNK_CELLS;
        for (int octant = 0; octant < 8; octant++) {
            ChunkKey fine = key_child(key_neighbour(coarse, face), octant);
            surface_add(&surface, fine, primary_of(mesher, fine));
        }
        CHECK(!is_closed(&surface));
        surface_add(&surface, coarse, secondary_of(mesher, stitcher, coarse, face));
        check_ball(&surface);
    }
    stitcher_destroy(stitcher);
    mesher_destroy(mesher);
}

int main(void)
{
    test_with(SIMD_OFF);
    test_with(simd_detect());
    return 0;
}
