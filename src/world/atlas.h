/* A map from lattice places to revisions, of which copies are cheap and share what is unchanged.
 *
 * One thread changes an atlas, until it shares it. Shared ones may be read and released by any
 * thread. All zeros is empty. */
#pragma once

#include <stddef.h>

#include "base/extent.h"

typedef struct Atlas {
    struct AtlasNode *root;
} Atlas;

/* A copy, which is released by itself. A change to one does not show in the other. */
Atlas atlas_share(Atlas atlas);
void atlas_release(Atlas atlas);

/* 0 for a place that has none. */
uint64_t atlas_get(Atlas atlas, const int32_t at[3]);

/* Adds the memory that it takes to `bytes`. When out of memory it is false, and holds what it held.
 */
bool atlas_put(Atlas *atlas, const int32_t at[3], uint64_t revision, size_t *bytes);

typedef bool AtlasVisitor(void *context, const int32_t at[3], uint64_t revision);

/* Visits the places in the extent until the visitor returns false, and is then false too. */
bool atlas_visit(Atlas atlas, Extent extent, AtlasVisitor *visit, void *context);
