/* A view's details are the nodes that it splits, beyond those near the viewer, so that buildings
 * keep their shape. There is a limit to them, and the most visible buildings come first. They
 * belong to one thread at a time. A zeroed Details has none. */
#pragma once

#include "engine/ground/snapshot.h"
#include "engine/view/buildings.h"
#include "engine/view/viewpoint.h"

enum {
    /* Details are added up to the first limit and kept up to the second, so that pacing changes
     * nothing. Each one adds seven leaves to a plan. */
    USUAL_DETAILS = 128,
    MOST_DETAILS = 160,

    DETAIL_SLACK = 16, /* details serve every position within this many cells of their own */
};

typedef struct Details {
    Buffer keys;         /* of ChunkKey, sorted; they include the splits that balance needs */
    uint64_t digest;     /* of the keys; 0 for none */
    Viewpoint viewpoint; /* that they were chosen for */
    bool is_partial;     /* the search for buildings is not finished, so they may be out of date */
} Details;

/* Returns the distance beyond which a building of this width never has details. */
double details_range(int32_t width);

/* Chooses the details again. Returns false when out of memory, and leaves them as they were. */
bool details_choose(Details *details, Viewpoint viewpoint, const Snapshot *snapshot,
                    const Buffer *buildings);

bool details_include(const Details *details, ChunkKey key);
