/* What a view's client holds, and whether that is whole. Lengths are level-0 cells. */
#pragma once

#include "support/soup.h"

/* All zeros holds nothing. */
typedef struct Viewer {
    Buffer chunks; /* of HeldChunk */
} Viewer;

typedef struct HeldChunk {
    ChunkKey key;
    unsigned mask;
    uint64_t etag;
    Buffer rim; /* of Segment: the edges that lie in its faces */
} HeldChunk;

const HeldChunk *viewer_find(const Viewer *viewer, ChunkKey key);

/* Takes the place of any with its key. */
void viewer_add(Viewer *viewer, ChunkKey key, unsigned mask, uint64_t etag, const Mesh *mesh);

/* Returns whether it was held. */
bool viewer_remove(Viewer *viewer, ChunkKey key);

/* No overlap; no open edge within `radius`; and nothing coarse within `fine_radius`. */
void assert_whole(const Viewer *viewer, Vec3 position, double radius, double fine_radius);

void viewer_free(Viewer *viewer);
