#include "support/soup.h"

#include <xxhash.h>

void soup_add(Soup *soup, ChunkKey key, const Mesh *mesh)
{
    for (size_t triangle = 0; triangle < mesh->triangle_count; triangle++) {
        Facet facet;
        for (size_t i = 0; i < 3; i++) {
            size_t vertex = mesh_index(mesh, 3 * triangle + i);
            REQUIRE(vertex < mesh->vertex_count);
            for (size_t axis = 0; axis < 3; axis++) {
                int64_t local = mesh->positions[3 * vertex + axis];
                facet.corners[i].at[axis] =
                    ((int64_t)key.at[axis] * CHUNK_UNITS + local) * (1 << key.lod);
            }
        }
        REQUIRE(BUFFER_PUSH(&soup->facets, facet));
    }
}

size_t soup_count(const Soup *soup)
{
    return BUFFER_COUNT(&soup->facets, Facet);
}

void soup_free(Soup *soup)
{
    buffer_free(&soup->facets);
}

bool edge_in_wall(const MeshEdge *edge, const Box *walls)
{
    const Point *ends = edge->ends;
    for (int axis = 0; walls && axis < 3; axis++) {
        double at = (double)ends[0].at[axis] / CELL_UNITS;
        if (ends[0].at[axis] == ends[1].at[axis] &&
            (at == walls->min.at[axis] || at == walls->max.at[axis]))
            return true;
    }
    return false;
}

size_t unmatched_edges(const MeshEdge *edges, size_t count)
{
    /* An edge is known by a 64-bit hash of its ends. */
    typedef struct EdgeCount {
        uint64_t edge;
        int64_t surplus;
    } EdgeCount;
    size_t slots = 2 * count + 1;
    EdgeCount *counts = calloc(slots, sizeof *counts);
    REQUIRE(counts);
    for (size_t i = 0; i < count; i++) {
        const Point *from = &edges[i].ends[0];
        const Point *to = &edges[i].ends[1];
        bool forward = memcmp(from, to, sizeof *from) < 0;
        const Point ends[2] = {forward ? *from : *to, forward ? *to : *from};
        uint64_t edge = XXH3_64bits(ends, sizeof ends);
        size_t slot = edge % slots;
        while (counts[slot].edge && counts[slot].edge != edge)
            slot = (slot + 1) % slots;
        counts[slot].edge = edge;
        counts[slot].surplus += forward ? 1 : -1;
    }
    size_t open = 0;
    for (size_t slot = 0; slot < slots; slot++)
        open += (size_t)llabs(counts[slot].surplus);
    free(counts);
    return open;
}

size_t soup_open_edges(const Soup *soup, const Box *walls)
{
    Buffer edges = {0};
    REQUIRE(buffer_reserve(&edges, 3 * soup_count(soup) * sizeof(MeshEdge)));
    for (size_t i = 0; i < 3 * soup_count(soup); i++) {
        const Point *corners = BUFFER_ITEMS(&soup->facets, Facet)[i / 3].corners;
        MeshEdge edge = {{corners[i % 3], corners[(i + 1) % 3]}};
        if (!edge_in_wall(&edge, walls))
            BUFFER_PUSH(&edges, edge);
    }
    size_t open = unmatched_edges(BUFFER_ITEMS(&edges, MeshEdge), BUFFER_COUNT(&edges, MeshEdge));
    buffer_free(&edges);
    return open;
}

void assert_sealed(const Soup *soup, const Box *walls)
{
    REQUIRE(soup_count(soup) > 0);
    for (size_t i = 0; i < 3 * soup_count(soup); i++) {
        const Point *corners = BUFFER_ITEMS(&soup->facets, Facet)[i / 3].corners;
        EXPECT(memcmp(&corners[i % 3], &corners[(i + 1) % 3], sizeof(Point)) != 0,
               "triangle %zu has two corners at one position", i / 3);
    }
    assert_int_equal(soup_open_edges(soup, walls), 0);
}

Vec3 cells_from(Point point, Vec3 origin)
{
    Vec3 units = vec3((double)point.at[0], (double)point.at[1], (double)point.at[2]);
    return vec3_sub(vec3_divide(units, CELL_UNITS), origin);
}

double soup_volume(const Soup *soup)
{
    const Facet *facets = BUFFER_ITEMS(&soup->facets, Facet);
    Vec3 origin = cells_from(facets->corners[0], vec3_splat(0));
    double volume = 0;
    for (size_t i = 0; i < soup_count(soup); i++) {
        const Point *corners = facets[i].corners;
        volume +=
            vec3_dot(cells_from(corners[0], origin),
                     vec3_cross(cells_from(corners[1], origin), cells_from(corners[2], origin)));
    }
    return volume / 6;
}

size_t soup_crossings(const Soup *soup, Vec3 origin, Vec3 direction, Range t, double *crossings,
                      size_t capacity)
{
    direction = vec3_normalize(direction);
    size_t count = 0;
    for (size_t i = 0; i < soup_count(soup); i++) {
        const Point *corners = BUFFER_ITEMS(&soup->facets, Facet)[i].corners;
        Vec3 a = cells_from(corners[0], origin);
        Vec3 ab = vec3_sub(cells_from(corners[1], origin), a);
        Vec3 ac = vec3_sub(cells_from(corners[2], origin), a);
        double facing = vec3_dot(vec3_cross(ab, ac), direction);
        double u = -vec3_dot(vec3_cross(a, ac), direction) / facing;
        double v = vec3_dot(vec3_cross(a, ab), direction) / facing;
        double at = vec3_dot(vec3_cross(ab, ac), a) / facing;
        if (!(u >= 0 && v >= 0 && u + v <= 1 && at >= t.min && at <= t.max))
            continue;
        REQUIRE(count < capacity);
        size_t place = count++;
        for (; place > 0 && crossings[place - 1] > at; place--)
            crossings[place] = crossings[place - 1];
        crossings[place] = at;
    }
    return count;
}
