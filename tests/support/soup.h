/* Triangles in exact world positions, and checks on them that share no code with the daemon. */
#pragma once

#include "support/world.h"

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

/* An octree whose face neighbours differ by one level at most. */
typedef struct Layout {
    Buffer leaves, split; /* of ChunkKey */
    Box box;
} Layout;

/* The 2×2×2 chunks that meet at the low corner of `key`. */
Layout layout_around(ChunkKey key);

/* Splits a leaf, and any neighbours that would otherwise be two levels coarser. */
void layout_split(Layout *layout, ChunkKey key);
void layout_split_randomly(Layout *layout, TestWorld *world, Random *random, int splits);
unsigned layout_mask(const Layout *layout, ChunkKey key);

/* Adds each leaf with its true mask. */
void soup_add_layout(Soup *soup, const Layout *layout, TestWorld *world);
void assert_layout_sealed(const Layout *layout, TestWorld *world);
void layout_free(Layout *layout);
