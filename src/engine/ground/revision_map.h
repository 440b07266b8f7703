/* A persistent map from lattice places to revisions. Copies are cheap, and share unchanged nodes.
 *
 * One thread changes a map until it shares it. Any thread may then read or release a copy. A zeroed
 * map is empty. */
#pragma once

#include <stddef.h>

#include "base/extent.h"

typedef struct RevisionMap {
    struct RevisionNode *root;
} RevisionMap;

/* Returns a copy, which the caller releases. A change to one map does not show in the other. */
RevisionMap revision_map_share(RevisionMap map);
void revision_map_release(RevisionMap map);

/* Returns 0 for a place that is not in the map. */
uint64_t revision_map_get(RevisionMap map, const int32_t at[3]);

/* Sets a place's revision, and adds the memory that it allocates to `bytes`. When out of memory it
 * returns false, and the map's contents are unchanged. */
bool revision_map_put(RevisionMap *map, const int32_t at[3], uint64_t revision, size_t *bytes);

/* Takes a place out of the map, if it is there. Memory is as for revision_map_put(). */
bool revision_map_remove(RevisionMap *map, const int32_t at[3], size_t *bytes);

/* Returns the highest revision of the places in the extent, or 0 if there are none. Requires that
 * no place's revision has ever been lowered. */
uint64_t revision_map_latest(RevisionMap map, Extent extent);

typedef bool RevisionVisitor(void *context, const int32_t at[3], uint64_t revision);

/* Visits the places in the extent. If the visitor returns false, this stops and returns false. */
bool revision_map_visit(RevisionMap map, Extent extent, RevisionVisitor *visit, void *context);
