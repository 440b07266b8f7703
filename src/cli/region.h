/* Chooses the chunks that cover a region with no crack: fine at its centre, and coarser farther
 * out. It keeps no state. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "core/key.h"

/* A region's lengths are in level-0 cells. */
typedef struct Region {
    Vec3 center;
    double radius; /* the region is a cube that reaches this far along each axis */
    double near;   /* the finest level reaches this far, and each next one twice as far */
    int finest_lod;
} Region;

typedef struct MaskedKey {
    ChunkKey key;
    unsigned mask;
} MaskedKey;

/* Appends a MaskedKey for each chunk. Fails with too_large if there are more than `limit`. */
bool region_lay_out(const Region *region, size_t limit, Buffer *chunks, Error *error);
