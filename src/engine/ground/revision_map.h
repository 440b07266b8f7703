/* A map from lattice places to revisions, of which copies are cheap and share what is unchanged.
 *
 * One thread changes a map, until it shares it. Shared ones may be read and released by any
 * thread. All zeros is empty. */
#pragma once

#include <stddef.h>

#include "base/extent.h"

typedef struct RevisionMap {
    struct RevisionNode *root;
} RevisionMap;

/* A copy, which is released by itself. A change to one does not show in the other. */
RevisionMap revision_map_share(RevisionMap map);
void revision_map_release(RevisionMap map);

/* 0 for a place that has none. */
uint64_t revision_map_get(RevisionMap map, const int32_t at[3]);

/* Adds the memory that it takes to `bytes`. When out of memory it is false, and holds what it held.
 */
bool revision_map_put(RevisionMap *map, const int32_t at[3], uint64_t revision, size_t *bytes);

typedef bool RevisionVisitor(void *context, const int32_t at[3], uint64_t revision);

/* Visits the places in the extent until the visitor returns false, and is then false too. */
bool revision_map_visit(RevisionMap map, Extent extent, RevisionVisitor *visit, void *context);
