/* The chunks that a view's client holds, and a check that they have no crack. Lengths are in
 * level-0 cells. */
#pragma once

#include "support/soup.h"

/* A zeroed Viewer holds nothing. */
typedef struct Viewer {
    Buffer chunks; /* of HeldChunk */
} Viewer;

typedef struct HeldChunk {
    ChunkKey key;
    unsigned mask;
    uint64_t etag;
    Buffer border; /* of MeshEdge: the edges that lie in its faces */
} HeldChunk;

const HeldChunk *viewer_find(const Viewer *viewer, ChunkKey key);

/* Adds a chunk, replacing any that has the same key. */
void viewer_add(Viewer *viewer, ChunkKey key, unsigned mask, uint64_t etag, const Mesh *mesh);

/* Returns whether the chunk was held. */
bool viewer_remove(Viewer *viewer, ChunkKey key);

/* Asserts that no chunks overlap, that no edge is open within `radius`, and that only level 0 lies
 * within `fine_radius`. */
void assert_whole(const Viewer *viewer, Vec3 position, double radius, double fine_radius);

void viewer_free(Viewer *viewer);
