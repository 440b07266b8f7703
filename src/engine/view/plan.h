/* Which chunks a viewer should hold, and in what steps to get there.
 *
 * The plan is an octree whose leaves cover a ball around the viewer, and in which face neighbours
 * differ by one level at most. Each step changes it a little and lists what differs from what the
 * viewer has. So after every whole step the viewer's chunks are of one revision, do not overlap,
 * and have no open edge in the ball. A plan knows no sockets, and belongs to one thread at a time.
 */
#pragma once

#include <limits.h>

#include "core/chunk_table.h"
#include "engine/ground/snapshot.h"
#include "engine/view/details.h"

typedef struct Plan Plan;

/* A chunk that the viewer may lack. It is valid until the next step. */
typedef struct WantedChunk {
    ChunkKey key;
    unsigned mask;
    uint64_t stamp;
    struct PlanNode *leaf; /* NULL if it is wanted ahead; such a chunk is not for plan_deliver() */
} WantedChunk;

typedef struct Step {
    Buffer removed; /* of ChunkKey. A step adds to it, and the caller takes from it */
    Buffer wanted;  /* of WantedChunk */
    bool settled;
    Viewpoint viewpoint; /* whose radius is covered; an earlier one if the budget was too small */
    double fine_radius;  /* all ground this near to its position is at level 0 */
    Extent scope;        /* an edit that writes no sample in it does not touch the plan */
} Step;

/* NULL when out of memory. */
Plan *plan_create(void);
void plan_destroy(Plan *plan);

/* Makes each later step split the nodes that these details then list. The plan borrows them. */
void plan_use_details(Plan *plan, const Details *details);

/* For a viewer that stitches each chunk from its finer neighbours. Every mask is then 0, and the
 * plan holds each neighbour that a transition cell within the radius needs. It borrows the table of
 * the chunks that the viewer has stored, which cost a step nothing. Call it before the first step.
 */
void plan_leave_stitching(Plan *plan, const ChunkTable *stored);

/* The memory that a plan holds, and about what one for a viewpoint comes to hold, apart from its
 * details. */
size_t plan_bytes(const Plan *plan);
size_t plan_expected_bytes(Viewpoint viewpoint);

/* Whether a step would change nothing but the position. If so, this takes that step. */
bool plan_suits(Plan *plan, Viewpoint viewpoint, Step *step);

enum {
    OCTANT_LOD = 24 - CHUNK_SHIFT /* eight nodes of this level fill the world */
};

/* The chunks of each level that may read what an edit wrote. */
typedef struct AffectedChunks {
    Extent chunks[OCTANT_LOD + 1];
} AffectedChunks;

AffectedChunks affected_chunks(Extent written);

/* The coarsest level at which that edit can touch any plan, or −1. The snapshot must include it. */
int affected_top_lod(const AffectedChunks *affected, const Snapshot *snapshot, uint64_t revision);

/* Whether that edit may change what the viewer should hold. */
bool plan_is_touched(Plan *plan, const Snapshot *snapshot, const AffectedChunks *affected, int top);

enum {
    UNLIMITED = INT_MAX
};

/* How much one step may change. */
typedef struct Budget {
    /* How many chunks with a surface may be split, nearest first. A large plan may split more. The
     * first step at a new place splits none, unless this is UNLIMITED. */
    int splits;

    /* How many chunks the step may want for any reason but an edit. Unless this is 0, a step may
     * always make one change, which costs up to LARGEST_CHANGE. The first step at a new place or
     * with a new radius wants as many as it needs to cover the ball. */
    int chunks;

    /* For a viewer that stores chunks. A change that does not fit is then never made. The step
     * wants some of its chunks ahead instead, so that it fits into a later one. */
    bool wants_ahead;
} Budget;

enum {
    LARGEST_CHANGE = 8 + FACE_COUNT /* a split: the children, and new masks for the neighbours */
};

/* `edited` holds the level-0 samples that have been written since the last step's snapshot, by the
 * edits that touch the plan. Returns false when out of memory. If it does, or if the caller leaves
 * the step unfinished, the next step makes up for it. */
bool plan_step(Plan *plan, Viewpoint viewpoint, const Snapshot *snapshot, Extent edited,
               Budget budget, Step *step);

typedef enum ChunkAction {
    CHUNK_KEEP, /* the viewer is right as it is */
    CHUNK_SEND,
    CHUNK_REMOVE,
} ChunkAction;

/* Tells the plan what a wanted chunk turned out to be, and whether the viewer needs it. The caller
 * must carry out the action. */
ChunkAction plan_deliver(Plan *plan, const WantedChunk *wanted, uint64_t etag, bool is_needed);

/* Makes the next step want every chunk again, as for a new format. */
void plan_forget(Plan *plan);
