/* A plan's octree. tree.c makes single changes to it, reshape.c chooses those changes, and plan.c
 * lists the chunks that result. These invariants hold after a step:
 * - Every node within the radius of the `promised` position is `present`. A node that is not
 *   present has no children.
 * - A present leaf has no face neighbour two levels finer.
 * - `held` is true exactly where the viewer has a chunk, once it has had all that was listed. */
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
    Viewpoint viewpoint; /* the one that the tree is being shaped for */
    Viewpoint promised;  /* the latest whose whole radius the tree covers, which commits report */
    const Details *details;
    uint64_t details_digest; /* of the details that the tree is being shaped for */
    int top_lod;             /* nodes above it are always split */
    size_t node_count;
    size_t undelivered;
    const ChunkTable *stored; /* only for a viewer that stitches */
    bool settled;
    bool needs_full_pass;
    bool is_behind;        /* the tree lacks a node within the radius of `viewpoint` */
    bool moved_ball_first; /* in the last step */
    double fine_radius;
    Extent spans[OCTANT_LOD + 1]; /* around the nodes of each level */

    /* The rest is used only during a call. */
    const Snapshot *snapshot;
    Step *step;
    const AffectedChunks *edited;
    Buffer candidates;
    Budget budget;    /* its splits count down */
    int loads;        /* the chunks that the step's changes have cost so far */
    bool is_full;     /* a change did not fit into the budget */
    bool is_refined;  /* no leaf is waiting to be split */
    size_t postponed; /* nodes that have yet to enter or leave the ball */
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

/* Returns the distance to the nearest triangle that needs the node. For a viewer that stitches,
 * that may be in a transition cell of a coarser neighbour. */
static inline double distance_to_use(const Plan *plan, Vec3 position, ChunkKey key)
{
    const bool has_coarser = plan->stored && key.lod < plan->top_lod;
    return distance_to(position, key) - (has_coarser ? 2 << key.lod : 0);
}

static inline bool is_in_ball(const Plan *plan, ChunkKey key)
{
    const Viewpoint *viewpoint = &plan->viewpoint;
    return viewpoint->radius > 0 && distance_to_use(plan, viewpoint->position, key) <=
                                        viewpoint->radius + viewpoint_slack(*viewpoint);
}

static inline bool is_promised(const Plan *plan, ChunkKey key)
{
    const Viewpoint *promised = &plan->promised;
    return promised->radius > 0 &&
           distance_to_use(plan, promised->position, key) <= promised->radius;
}

static inline bool is_empty(const Plan *plan, ChunkKey key)
{
    return snapshot_classify(plan->snapshot, 0, extent_around(key_box(key))) != FILL_MIXED;
}

/* Whether a face neighbour has leaves that are two or more levels finer than this node. */
bool has_much_finer_neighbour(const Place *place);

/* Returns the present leaf that has this key or contains it, and sets `key` to that leaf's. Returns
 * NULL if there is none. */
Node *tree_leaf_at(Plan *plan, ChunkKey *key);

/* These make one change, and list in the step the chunks that it removes. They return false if the
 * budget or the memory runs out. Splitting and entering first split any neighbours that are too
 * coarse, and those stay split in any case. */
bool tree_split(Plan *plan, Node *leaf, ChunkKey key);
bool tree_merge(Plan *plan, Node *node, ChunkKey key);
bool tree_enter(Plan *plan, const Place *place);
bool tree_leave(Plan *plan, Node *node, ChunkKey key);

/* Brings the tree as near to what the viewpoint needs as the budget allows. */
void tree_reshape(Plan *plan, Viewpoint viewpoint, Budget budget);

void tree_free_children(Plan *plan, Node *node);
