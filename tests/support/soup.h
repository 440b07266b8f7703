/* Triangles in exact world positions, and checks on them that share no code with the daemon. */
#pragma once

#include "base/buffer.h"
#include "core/key.h"
#include "core/mesh.h"
#include "support/test.h"

/* A point's coordinates are in level-0 position units. */
typedef struct Point {
    int64_t at[3];
} Point;

typedef struct Facet {
    Point corners[3];
} Facet;

typedef struct MeshEdge {
    Point ends[2];
} MeshEdge;

Vec3 cells_from(Point point, Vec3 origin);

/* Returns whether the edge lies in a face of `walls`, which is in level-0 cells and may be NULL. */
bool edge_in_wall(const MeshEdge *edge, const Box *walls);

/* Returns how many edges are left when opposite ones cancel. */
size_t unmatched_edges(const MeshEdge *edges, size_t count);

/* A soup is an unordered list of triangles. A zeroed one is empty. */
typedef struct Soup {
    Buffer facets;
} Soup;

void soup_add(Soup *soup, ChunkKey key, const Mesh *mesh);
size_t soup_count(const Soup *soup);
void soup_free(Soup *soup);

/* Counts the edges that occur more often in one direction than in the other. Edges in a face of
 * `walls` are left out. */
size_t soup_open_edges(const Soup *soup, const Box *walls);

/* Asserts that the soup has triangles, that none is collapsed, and that no edge is open. */
void assert_sealed(const Soup *soup, const Box *walls);

/* Returns the volume of a closed surface, in cubic cells. */
double soup_volume(const Soup *soup);

/* Finds the t of each crossing within `t`, in order, by testing every triangle. Lengths are in
 * cells. */
size_t soup_crossings(const Soup *soup, Vec3 origin, Vec3 direction, Range t, double *crossings,
                      size_t capacity);
