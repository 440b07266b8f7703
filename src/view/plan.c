/* Invariants after a step:
 * - A node is `present` if it meets the ball. A node that is not has no children.
 * - A present leaf has no face neighbour two levels finer.
 * - `held` is true exactly where the viewer, once it has had all that was listed, has a chunk.
 *
 * A node is split within its level's reach and merged only some way beyond it, and likewise enters
 * and leaves the ball, so that pacing on a boundary changes nothing. */
#include "view/plan.h"

#include <limits.h>
#include <stdlib.h>

enum {
    OCTANT_LOD = 24 - CHUNK_SHIFT, /* eight nodes of this level fill the world */
    USUAL_NODES = 4096,            /* a larger tree takes larger steps, since each one walks it */
};

_Static_assert(CHUNK_CELLS << OCTANT_LOD == WORLD_CELLS, "the octants meet the world's walls");

/* A plan serves every position this near the one that it was made for. */
#define SLACK_CELLS 4.0

typedef struct PlanNode Node;

struct PlanNode {
    Node *children; /* eight, or NULL */
    uint64_t stamp, etag;
    uint8_t mask;
    bool present;
    bool empty; /* it has no surface at any level; then neither has anything in it */
    bool known; /* the stamp, etag and mask are of a chunk that was delivered */
    bool held;
};

struct Plan {
    Node octants[8];
    Gaze gaze;
    int top_lod; /* nodes above it are always split */
    size_t node_count;
    size_t undelivered;
    bool settled;
    bool needs_full_pass;
    double fine_radius;

    /* During a step. */
    const Snapshot *snapshot;
    Step *step;
    Box edited;
    Buffer candidates;
    bool changed, failed;
};

/* A node with what its place in the tree tells. */
typedef struct Place {
    Node *node;
    ChunkKey key;
    Node *beside[FACE_COUNT]; /* of the same level, where there is one */
} Place;

typedef struct Candidate {
    double distance;
    Node *node;
    ChunkKey key;
} Candidate;

static double size_of(int lod)
{
    return CHUNK_CELLS << lod;
}

/* Nodes of this level are split within this distance. */
static double reach_of(Gaze gaze, int lod)
{
    return gaze.near * (1 << lod) / 2 + SLACK_CELLS;
}

static int top_lod_of(Gaze gaze)
{
    int lod = 0;
    while (lod < MAX_LOD && size_of(lod) < 2 * gaze.radius)
        lod++;
    return lod;
}

double gaze_chunks(Gaze gaze)
{
    double count = 0;
    for (int lod = 0; lod <= top_lod_of(gaze); lod++) {
        double outer = lod == MAX_LOD ? gaze.radius : MIN(reach_of(gaze, lod + 1), gaze.radius);
        double across = MIN(outer, 2.0 * WORLD_CELLS) / size_of(lod) + 1.5;
        count += 4 * M_PI / 3 * across * across * across *
                 (outer < gaze.radius && lod > 0 ? 7.0 / 8 : 1);
    }
    return count;
}

Plan *plan_create(void)
{
    return calloc(1, sizeof(Plan));
}

size_t plan_bytes(Gaze gaze)
{
    return sizeof(Plan) + (size_t)gaze_chunks(gaze) * 2 * sizeof(Node);
}

static void free_children(Plan *plan, Node *node)
{
    if (!node->children)
        return;
    for (int octant = 0; octant < 8; octant++)
        free_children(plan, &node->children[octant]);
    free(node->children);
    node->children = NULL;
    plan->node_count -= 8;
}

void plan_destroy(Plan *plan)
{
    for (int octant = 0; plan && octant < 8; octant++)
        free_children(plan, &plan->octants[octant]);
    free(plan);
}

static double distance_to(const Plan *plan, ChunkKey key)
{
    return box_distance(key_box(key), (Box){plan->gaze.position, plan->gaze.position});
}

static Place child_place(const Place *parent, int octant)
{
    Place child = {&parent->node->children[octant], key_child(parent->key, octant), {0}};
    for (int face = 0; face < FACE_COUNT; face++) {
        bool leaves_parent = (octant >> face / 2 & 1) == face % 2;
        const Node *holder = leaves_parent ? parent->beside[face] : parent->node;
        if (holder && holder->children)
            child.beside[face] = &holder->children[octant ^ 1 << face / 2];
    }
    return child;
}

typedef void Pass(Plan *plan, const Place *place);

static void pass_children(Plan *plan, const Place *place, Pass *pass)
{
    for (int octant = 0; place->node->children && octant < 8; octant++) {
        Place child = child_place(place, octant);
        pass(plan, &child);
    }
}

static void pass_tree(Plan *plan, Pass *pass)
{
    Place world = {.node = &(Node){.children = plan->octants}, .key.lod = OCTANT_LOD + 1};
    for (int octant = 0; octant < 8; octant++) {
        Place child = child_place(&world, octant);
        for (int axis = 0; axis < 3; axis++)
            child.key.at[axis]--;
        pass(plan, &child);
    }
}

static void let_go(Plan *plan, Node *node, ChunkKey key)
{
    /* Room for this was reserved as the step began. */
    if (node->held)
        BUFFER_PUSH(&plan->step->removed, key);
    node->held = node->known = false;
    for (int octant = 0; node->children && octant < 8; octant++)
        let_go(plan, &node->children[octant], key_child(key, octant));
}

static bool is_empty(const Plan *plan, ChunkKey key)
{
    return snapshot_classify(plan->snapshot, 0, extent_around(key_box(key))) != FILL_MIXED;
}

static void enter_if_near(Plan *plan, Node *node, ChunkKey key, bool parent_is_empty)
{
    if (plan->gaze.radius > 0 && distance_to(plan, key) <= plan->gaze.radius + SLACK_CELLS) {
        node->present = true;
        node->empty = parent_is_empty || is_empty(plan, key);
    }
}

static void split(Plan *plan, Node *node, ChunkKey key)
{
    Node *children = calloc(8, sizeof *children);
    plan->failed |= !children;
    if (!children)
        return;
    let_go(plan, node, key);
    node->children = children;
    plan->node_count += 8;
    plan->changed = true;
    for (int octant = 0; octant < 8; octant++)
        enter_if_near(plan, &children[octant], key_child(key, octant), node->empty);
}

static void merge(Plan *plan, const Place *place)
{
    let_go(plan, place->node, place->key);
    free_children(plan, place->node);
    plan->changed = true;
}

/* What a chunk reads lies within this. */
static Box box_near(ChunkKey key)
{
    return box_grow(key_box(key), 2 << key.lod);
}

static bool is_near_edit(const Plan *plan, ChunkKey key)
{
    return box_distance(box_near(key), plan->edited) == 0;
}

static void notice_edits(Plan *plan, const Place *place)
{
    Node *node = place->node;
    if (!node->present || !is_near_edit(plan, place->key))
        return;
    /* It bears on its neighbours' masks. */
    if (node->empty && !is_empty(plan, place->key)) {
        node->empty = false;
        plan->needs_full_pass = true;
    }
    pass_children(plan, place, notice_edits);
}

static void cover_ball(Plan *plan, const Place *place)
{
    Node *node = place->node;
    double leave_at =
        plan->gaze.radius + SLACK_CELLS + size_of(MIN(place->key.lod, plan->top_lod)) / 2;
    if (!node->present) {
        enter_if_near(plan, node, place->key, false);
    } else if (plan->gaze.radius == 0 || distance_to(plan, place->key) > leave_at) {
        merge(plan, place);
        node->present = false;
    }
    if (node->present && !node->children && place->key.lod > plan->top_lod)
        split(plan, node, place->key);
    pass_children(plan, place, cover_ball);
    /* It may not have heard of edits where it had no leaves. */
    for (int octant = 0; node->children && octant < 8; octant++)
        node->empty &= !node->children[octant].present || node->children[octant].empty;
}

static bool has_much_finer_neighbour(const Place *place)
{
    for (int face = 0; face < FACE_COUNT; face++) {
        const Node *beside = place->beside[face];
        for (int octant = 0; beside && beside->children && octant < 8; octant++) {
            if ((octant >> face / 2 & 1) != face % 2 && beside->children[octant].children)
                return true;
        }
    }
    return false;
}

static void balance(Plan *plan, const Place *place)
{
    if (place->node->present && !place->node->children && has_much_finer_neighbour(place))
        split(plan, place->node, place->key);
    pass_children(plan, place, balance);
}

static void find_candidates(Plan *plan, const Place *place)
{
    if (!place->node->present || place->key.lod == 0)
        return;
    Candidate candidate = {distance_to(plan, place->key), place->node, place->key};
    if (!place->node->children && candidate.distance <= reach_of(plan->gaze, place->key.lod))
        BUFFER_PUSH(&plan->candidates, candidate);
    pass_children(plan, place, find_candidates);
}

static int nearest_first(const void *a, const void *b)
{
    double difference = ((const Candidate *)a)->distance - ((const Candidate *)b)->distance;
    return (difference > 0) - (difference < 0);
}

/* The present leaf that covers this place and is coarser than it, if there is one. */
static Node *coarser_leaf_at(Plan *plan, ChunkKey *key)
{
    Node *octants = plan->octants;
    for (int lod = OCTANT_LOD; lod > key->lod && octants; lod--) {
        ChunkKey above = {lod, {0}};
        int octant = 0;
        for (int axis = 0; axis < 3; axis++) {
            above.at[axis] = key->at[axis] >> (lod - key->lod);
            octant |= ((above.at[axis] + (lod == OCTANT_LOD)) & 1) << axis;
            if (above.at[axis] < -key_limit(lod) || above.at[axis] >= key_limit(lod))
                return NULL;
        }
        Node *node = &octants[octant];
        octants = node->children;
        if (!octants && node->present) {
            *key = above;
            return node;
        }
    }
    return NULL;
}

/* First splits the coarser neighbours that balance would, so that they count towards the step. */
static void split_within_budget(Plan *plan, Node *node, ChunkKey key, int64_t *splits)
{
    for (int face = 0; face<FACE_COUNT && * splits> 0; face++) {
        ChunkKey beside = key_neighbour(key, face);
        Node *coarser = coarser_leaf_at(plan, &beside);
        if (coarser)
            split_within_budget(plan, coarser, beside, splits);
    }
    if (*splits > 0 && !node->children) {
        *splits -= !node->empty;
        split(plan, node, key);
    }
}

/* Returns whether there is no more to refine. */
static bool refine(Plan *plan, int64_t splits)
{
    for (;;) {
        plan->candidates.size = 0;
        pass_tree(plan, find_candidates);
        Candidate *candidates = BUFFER_ITEMS(&plan->candidates, Candidate);
        size_t count = BUFFER_COUNT(&plan->candidates, Candidate);
        plan->failed |= plan->candidates.failed;
        if (count == 0 || splits == 0 || plan->failed)
            return count == 0;
        qsort(candidates, count, sizeof *candidates, nearest_first);
        /* The children of these may be nearer than the rest, so then it looks again. */
        double horizon = 2 * candidates->distance + CHUNK_CELLS;
        for (size_t i = 0; i < count && candidates[i].distance <= horizon; i++)
            split_within_budget(plan, candidates[i].node, candidates[i].key, &splits);
    }
}

static void coarsen(Plan *plan, const Place *place)
{
    Node *node = place->node;
    int lod = place->key.lod;
    pass_children(plan, place, coarsen);
    if (!node->children || lod > plan->top_lod)
        return;
    /* While splits are still to come, balance may yet need what is near their reach. */
    double margin = plan->settled ? size_of(lod) / 4 : 2 * size_of(lod);
    if (distance_to(plan, place->key) <= reach_of(plan->gaze, lod) + margin)
        return;
    for (int octant = 0; octant < 8; octant++) {
        if (node->children[octant].children)
            return;
    }
    if (!has_much_finer_neighbour(place)) {
        merge(plan, place);
        node->empty = is_empty(plan, place->key);
    }
}

static void pass_until_stable(Plan *plan, Pass *pass)
{
    do {
        plan->changed = false;
        pass_tree(plan, pass);
    } while (plan->changed && !plan->failed);
}

static void measure_scope(Plan *plan, const Place *place)
{
    if (place->node->present && !place->node->children)
        plan->step->scope = extent_join(plan->step->scope, extent_around(box_near(place->key)));
    pass_children(plan, place, measure_scope);
}

static void reshape(Plan *plan, int64_t splits)
{
    pass_tree(plan, cover_ball);
    plan->settled = refine(plan, splits);
    pass_until_stable(plan, balance);
    /* Balance makes leaves that may be in reach themselves. */
    plan->settled = plan->settled && refine(plan, 0);
    pass_until_stable(plan, coarsen);
    buffer_free(&plan->candidates);
    plan->step->scope = NO_EXTENT;
    pass_tree(plan, measure_scope);
}

/* A face towards empty space has no vertices, so its bit would only change the etag. */
static unsigned mask_of(const Place *place)
{
    unsigned mask = 0;
    for (int face = 0; face < FACE_COUNT; face++) {
        const Node *beside = place->beside[face];
        mask |= (unsigned)(beside && beside->children && !beside->empty) << face;
    }
    return mask;
}

static void list_wanted(Plan *plan, const Place *place)
{
    Node *node = place->node;
    if (!node->present || node->empty || !(plan->needs_full_pass || is_near_edit(plan, place->key)))
        return;
    if (node->children) {
        pass_children(plan, place, list_wanted);
        return;
    }
    if (place->key.lod > 0)
        plan->fine_radius = MIN(plan->fine_radius, distance_to(plan, place->key));
    Wanted wanted = {place->key, mask_of(place), snapshot_stamp(plan->snapshot, place->key), node};
    if (!node->known || node->mask != wanted.mask || node->stamp != wanted.stamp)
        BUFFER_PUSH(&plan->step->wanted, wanted);
}

static double drift_of(const Plan *plan, Gaze gaze)
{
    return vec3_length(vec3_sub(gaze.position, plan->gaze.position));
}

static bool serves(const Plan *plan, Gaze gaze)
{
    return gaze.radius == plan->gaze.radius && gaze.near == plan->gaze.near &&
           drift_of(plan, gaze) <= SLACK_CELLS;
}

static double fine_radius_at(const Plan *plan, Gaze gaze)
{
    return CLAMP(plan->fine_radius - drift_of(plan, gaze), 0, gaze.radius);
}

bool plan_suits(const Plan *plan, Gaze gaze, double *fine_radius)
{
    *fine_radius = fine_radius_at(plan, gaze);
    return plan->settled && !plan->needs_full_pass && plan->undelivered == 0 && serves(plan, gaze);
}

bool plan_step(Plan *plan, Gaze gaze, const Snapshot *snapshot, Extent edited, int splits,
               Step *step)
{
    plan->snapshot = snapshot;
    plan->step = step;
    plan->edited = extent_box(edited);
    step->wanted.size = 0;
    if (!extent_is_empty(edited))
        pass_tree(plan, notice_edits);

    bool reshapes = !plan->settled || !serves(plan, gaze);
    plan->needs_full_pass |= reshapes || plan->undelivered > 0;
    plan->failed = reshapes && !buffer_reserve(&step->removed, plan->node_count * sizeof(ChunkKey));
    if (reshapes && !plan->failed) {
        bool arrives = plan->gaze.radius == 0 || drift_of(plan, gaze) > plan->gaze.radius;
        int64_t budget = splits * (1 + (int64_t)plan->node_count / USUAL_NODES);
        plan->gaze = gaze;
        plan->top_lod = top_lod_of(gaze);
        reshape(plan, arrives && splits < INT_MAX ? 0 : budget);
    }
    if (plan->needs_full_pass)
        plan->fine_radius = INFINITY;
    if (!plan->failed && (plan->needs_full_pass || !extent_is_empty(edited)))
        pass_tree(plan, list_wanted);

    plan->failed |= step->wanted.failed;
    step->wanted.failed = step->removed.failed = false;
    plan->settled &= !plan->failed;
    plan->needs_full_pass = plan->failed;
    plan->undelivered = BUFFER_COUNT(&step->wanted, Wanted);
    step->settled = plan->settled;
    step->fine_radius = fine_radius_at(plan, gaze);
    return !plan->failed;
}

Verdict plan_deliver(Plan *plan, const Wanted *wanted, uint64_t etag, bool has_triangles)
{
    Node *leaf = wanted->leaf;
    bool had = leaf->held;
    bool same = had && leaf->etag == etag;
    leaf->stamp = wanted->stamp;
    leaf->etag = etag;
    leaf->mask = (uint8_t)wanted->mask;
    leaf->known = true;
    leaf->held = has_triangles;
    plan->undelivered--;
    if (has_triangles)
        return same ? VERDICT_KEEP : VERDICT_SEND;
    return had ? VERDICT_REMOVE : VERDICT_KEEP;
}

static void forget(Plan *plan, const Place *place)
{
    place->node->known = false;
    pass_children(plan, place, forget);
}

void plan_forget(Plan *plan)
{
    pass_tree(plan, forget);
    plan->needs_full_pass = true;
}
