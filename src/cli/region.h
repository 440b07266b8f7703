/* The chunks that cover a region with no crack: fine at its centre, coarser farther out.
 * A pure function. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "core/key.h"

/* In level-0 cells. */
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

/* Appends a MaskedKey for each chunk. More than `limit` of them is too_large. */
bool region_lay_out(const Region *region, size_t limit, Buffer *chunks, Error *error);
