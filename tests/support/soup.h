/* Triangles in exact world positions, and checks on them that share no code with the daemon. */
#pragma once

#include "support/world.h"

/* In level-0 position units. */
typedef struct Point {
    int64_t at[3];
} Point;

typedef struct Facet {
    Point corners[3];
} Facet;

typedef struct Segment {
    Point ends[2];
} Segment;

Vec3 cells_from(Point point, Vec3 origin);

/* The box is in level-0 cells, and may be NULL. */
bool segment_in_wall(const Segment *segment, const Box *walls);

/* How many are left when opposite ones cancel. */
size_t unmatched_edges(const Segment *edges, size_t count);

/* All zeros is empty. */
typedef struct Soup {
    Buffer facets;
} Soup;

void soup_add(Soup *soup, ChunkKey key, const Mesh *mesh);
size_t soup_count(const Soup *soup);
void soup_free(Soup *soup);

/* Edges that are walked more often one way than the other, less those that lie in a wall of
 * `walls`, which is in level-0 cells and may be NULL. */
size_t soup_open_edges(const Soup *soup, const Box *walls);

/* Has triangles, none of them collapsed, and no open edge. */
void assert_sealed(const Soup *soup, const Box *walls);

/* Of a closed surface, in cubic cells. */
double soup_volume(const Soup *soup);

/* The t of each crossing within `t`, in order, by testing every triangle. Lengths are cells. */
size_t soup_crossings(const Soup *soup, Vec3 origin, Vec3 direction, Range t, double *crossings,
                      size_t capacity);

/* An octree whose face neighbours differ by one level at most. */
typedef struct Layout {
    Buffer leaves, split; /* of ChunkKey */
    Box box;
} Layout;

/* The 2×2×2 chunks that meet at the low corner of `key`. */
Layout layout_around(ChunkKey key);

/* Splits a leaf, and whatever else that needs. */
void layout_split(Layout *layout, ChunkKey key);
void layout_split_randomly(Layout *layout, TestWorld *world, Random *random, int splits);
unsigned layout_mask(const Layout *layout, ChunkKey key);

/* Adds each leaf with its true mask. */
void soup_add_layout(Soup *soup, const Layout *layout, TestWorld *world);
void assert_layout_sealed(const Layout *layout, TestWorld *world);
void layout_free(Layout *layout);
