/* Chunks of mixed levels, meshed by a test's world. */
#pragma once

#include "support/soup.h"
#include "support/world.h"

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
