/* Gets what a view in the lattice format sends: a chunk's contour in that format, or a patch from
 * an earlier one. Both are cached, and neither needs triangles. chunks.h has the rules for
 * threads. */
#pragma once

#include "engine/chunk/chunks.h"

/* The value of their items. A contour with no surface has no bytes. */
typedef struct LatticeBytes {
    size_t size;
    uint8_t data[];
} LatticeBytes;

/* `stamp` is the chunk's in the reader's snapshot. On OUTCOME_DONE the caller holds `item`, whose
 * digest is the contour's etag. With no surface that is AIR_ETAG or SOLID_ETAG. */
Outcome contours_get(const Reader *reader, ChunkKey key, uint64_t stamp, const CacheItem **item,
                     Error *error);

/* Gets the patch that turns the chunk as it was at `base_stamp` into `contour`, which is what
 * contours_get() gave this reader. Both must have a surface. It leaves `patch` NULL if the earlier
 * contour has left the cache or memory is short, since the whole one will always do. */
Outcome contours_get_patch(const Reader *reader, ChunkKey key, uint64_t base_stamp, uint64_t stamp,
                           const CacheItem *contour, const CacheItem **patch);
