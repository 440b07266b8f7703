/* A plan's octree, shared by plan.c, which lists its chunks, and reshape.c, which grows and prunes
 * it. Invariants after a step:
 * - A node is `present` if it meets the ball. A node that is not has no children.
 * - A present leaf has no face neighbour two levels finer.
 * - `held` is true exactly where the viewer, once it has had all that was listed, has a chunk. */
#pragma once

#include "engine/view/plan.h"

enum {
    READ_MARGIN = 2 /* what a chunk reads lies within this many of its own cells */
};

_Static_assert(CHUNK_CELLS << OCTANT_LOD == WORLD_CELLS, "the octants meet the world's walls");

typedef struct PlanNode Node;

struct PlanNode {
    Node *children; /* eight, or NULL */
    uint64_t stamp, etag;
    uint8_t mask;
    bool present;
    bool enclosed; /* the ball holds all of it, so all of its nodes are present */
    bool empty;    /* it has no surface at any level; then neither has anything in it */
    bool known;    /* the stamp, etag and mask are of a chunk that was delivered */
    bool held;
};

struct Plan {
    Node octants[8];
    Viewpoint viewpoint;
    int top_lod; /* nodes above it are always split */
    size_t node_count;
    size_t undelivered;
    bool settled;
    bool needs_full_pass;
    double fine_radius;
    Extent spans[OCTANT_LOD + 1]; /* around the nodes of each level */

    /* During a call. */
    const Snapshot *snapshot;
    Step *step;
    const AffectedChunks *edited;
    Buffer candidates;
    bool changed, failed;
};

/* A node, and the way down to it. */
typedef struct Place {
    Node *node;
    ChunkKey key;
    const struct Place *parent;
    int octant;
} Place;

typedef void Pass(Plan *plan, const Place *place);

static inline void pass_children(Plan *plan, const Place *place, Pass *pass)
{
    for (int octant = 0; place->node->children && octant < 8; octant++) {
        pass(plan, &(Place){&place->node->children[octant], key_child(place->key, octant), place,
                            octant});
    }
}

/* Passes over the children that have children themselves. */
static inline void pass_branches(Plan *plan, const Place *place, Pass *pass)
{
    for (int octant = 0; octant < 8; octant++) {
        Node *child = &place->node->children[octant];
        if (child->children)
            pass(plan, &(Place){child, key_child(place->key, octant), place, octant});
    }
}

static inline void pass_tree(Plan *plan, Pass *pass)
{
    const Place world = {.node = &(Node){.children = plan->octants}};
    for (int octant = 0; octant < 8; octant++) {
        ChunkKey key = {OCTANT_LOD, {(octant & 1) - 1, (octant >> 1 & 1) - 1, (octant >> 2) - 1}};
        pass(plan, &(Place){&plan->octants[octant], key, &world, octant});
    }
}

/* The node of the same level across a face, where there is one. */
static inline const Node *node_beside(const Place *place, int face)
{
    if (!place->parent)
        return NULL;
    bool leaves_parent = (place->octant >> face / 2 & 1) == face % 2;
    const Node *holder = leaves_parent ? node_beside(place->parent, face) : place->parent->node;
    return holder && holder->children ? &holder->children[place->octant ^ 1 << face / 2] : NULL;
}

static inline double distance_to(const Plan *plan, ChunkKey key)
{
    return box_distance(key_box(key), (Box){plan->viewpoint.position, plan->viewpoint.position});
}

static inline bool is_empty(const Plan *plan, ChunkKey key)
{
    return snapshot_classify(plan->snapshot, 0, extent_around(key_box(key))) != FILL_MIXED;
}

/* Whether a tree that has settled is also what this viewpoint wants. */
bool tree_serves(const Plan *plan, Viewpoint viewpoint);

/* Brings the tree nearer to what the viewpoint wants, and lists in the step what is let go. */
void tree_reshape(Plan *plan, Viewpoint viewpoint, int64_t splits);

void tree_free_children(Plan *plan, Node *node);
