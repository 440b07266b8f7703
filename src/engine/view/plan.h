/* Which chunks a viewer should hold, and in what steps to get there.
 *
 * The plan is an octree whose leaves cover a ball around the viewer, and in which face neighbours
 * differ by one level at most. Each step changes it a little and lists what differs from what the
 * viewer has. So after every whole step the viewer's chunks are of one revision, do not overlap,
 * and have no open edge in the ball. A plan knows no sockets, and belongs to one thread at a time.
 */
#pragma once

#include "engine/ground/snapshot.h"

/* In level-0 cells. */
typedef struct Viewpoint {
    Vec3 position;
    double radius; /* 0 holds nothing */
    double near;   /* level 0 reaches this far along each axis, and each further level twice that */
} Viewpoint;

/* About how many leaves its plan would come to have, empty ones too. */
double viewpoint_chunks(Viewpoint viewpoint);

typedef struct Plan Plan;

/* A chunk that the viewer may lack. It is good until the next step. */
typedef struct WantedChunk {
    ChunkKey key;
    unsigned mask;
    uint64_t stamp;
    struct PlanNode *leaf;
} WantedChunk;

typedef struct Step {
    Buffer removed; /* of ChunkKey. A step adds to it, and the caller takes from it */
    Buffer wanted;  /* of Wanted */
    bool settled;
    double fine_radius; /* all ground this near is at level 0 */
    Extent scope;       /* an edit that writes no sample in it does not touch the plan */
} Step;

/* NULL when out of memory. */
Plan *plan_create(void);
void plan_destroy(Plan *plan);

/* The memory that a plan holds, and about what one for a viewpoint comes to hold. */
size_t plan_bytes(const Plan *plan);
size_t plan_expected_bytes(Viewpoint viewpoint);

/* Whether a step would change nothing but the position. If so it sets `fine_radius`. */
bool plan_suits(const Plan *plan, Viewpoint viewpoint, double *fine_radius);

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

/* Whether it may change what the viewer should hold. */
bool plan_is_touched(Plan *plan, const Snapshot *snapshot, const AffectedChunks *affected, int top);

/* `edited` holds the level-0 samples written since the last step's snapshot, by the edits that
 * touch the plan. `splits` is how many
 * chunks with a surface may be refined, nearest first; the first step at a new place refines none,
 * unless that is INT_MAX. A step may be left unfinished: the next makes up for it.
 * False when out of memory, which the next step makes up for too. */
bool plan_step(Plan *plan, Viewpoint viewpoint, const Snapshot *snapshot, Extent edited, int splits,
               Step *step);

typedef enum ChunkAction {
    CHUNK_KEEP, /* the viewer is right as it is */
    CHUNK_SEND,
    CHUNK_REMOVE,
} ChunkAction;

/* Tells the plan what a wanted chunk turned out to be. The caller must carry out the action. */
ChunkAction plan_deliver(Plan *plan, const WantedChunk *wanted, uint64_t etag, bool has_triangles);

/* Makes the next step want every chunk again, as for a new format. */
void plan_forget(Plan *plan);
