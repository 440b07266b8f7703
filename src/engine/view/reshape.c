/* A node is split within its level's reach and merged only some way beyond it, and likewise enters
 * and leaves the ball, so that pacing on a boundary changes nothing.
 *
 * The reach is along each axis, so each level fills a box. A chunk then has finer neighbours on one
 * face at most, and players share far more secondaries than they would around a ball. */
#include <stdlib.h>

#include "engine/view/tree.h"

typedef struct Candidate {
    double distance;
    Node *node;
    ChunkKey key;
} Candidate;

static double size_of(int lod)
{
    return CHUNK_CELLS << lod;
}

/* Nodes of this level are split within this distance. Players tend to start at round numbers, where
 * without the few cells more a first step would refine every level. */
static double reach_of(Viewpoint viewpoint, int lod)
{
    return viewpoint.near * (1 << lod) / 2 + 4;
}

/* And they are merged beyond this one. */
static double grip_of(Viewpoint viewpoint, int lod)
{
    return reach_of(viewpoint, lod) + size_of(lod) / 4;
}

/* The ball is this much larger than was asked, so it serves every position this near. */
static double slack_of(Viewpoint viewpoint)
{
    return MAX(4, viewpoint.radius / 32);
}

static double steps_to(const Plan *plan, ChunkKey key)
{
    Box box = key_box(key);
    Vec3 eye = plan->viewpoint.position;
    return vec3_largest(vec3_max(vec3_sub(box.min, eye), vec3_sub(eye, box.max)));
}

static int top_lod_of(Viewpoint viewpoint)
{
    int lod = 0;
    while (lod < MAX_LOD && size_of(lod) < 2 * viewpoint.radius)
        lod++;
    return lod;
}

static bool same_nodes_within(Vec3 a, Vec3 b, double distance, int lod)
{
    bool same = true;
    for (int i = 0; i < 6; i++) {
        double side = i % 2 ? 1 : -1;
        same &= ceil((side * a.at[i / 2] + distance) / size_of(lod)) ==
                ceil((side * b.at[i / 2] + distance) / size_of(lod));
    }
    return same;
}

bool tree_serves(const Plan *plan, Viewpoint viewpoint)
{
    const Vec3 from = plan->viewpoint.position;
    bool serves = viewpoint.radius == plan->viewpoint.radius &&
                  viewpoint.near == plan->viewpoint.near &&
                  vec3_length(vec3_sub(viewpoint.position, from)) <= slack_of(viewpoint);
    for (int lod = 1; serves && lod <= plan->top_lod; lod++) {
        serves = same_nodes_within(from, viewpoint.position, reach_of(viewpoint, lod), lod) &&
                 same_nodes_within(from, viewpoint.position, grip_of(viewpoint, lod), lod);
    }
    return serves;
}

double viewpoint_chunks(Viewpoint viewpoint)
{
    double count = 0;
    for (int lod = 0; lod <= top_lod_of(viewpoint); lod++) {
        double across = MIN(viewpoint.radius, 2.0 * WORLD_CELLS) / size_of(lod) + 1.5;
        double side = lod == MAX_LOD
                          ? INFINITY
                          : MAX(2 * reach_of(viewpoint, lod + 1) / size_of(lod) + 2.5, 4.5);
        double ball = 4 * M_PI / 3 * across * across * across;
        double box = side * side * side;
        count += box < ball ? box * (lod > 0 ? 7.0 / 8 : 1) : ball;
    }
    return count;
}

void tree_free_children(Plan *plan, Node *node)
{
    if (!node->children)
        return;
    for (int octant = 0; octant < 8; octant++)
        tree_free_children(plan, &node->children[octant]);
    free(node->children);
    node->children = NULL;
    plan->node_count -= 8;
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

static void enter_if_near(Plan *plan, Node *node, ChunkKey key, bool parent_is_empty)
{
    if (plan->viewpoint.radius > 0 &&
        distance_to(plan, key) <= plan->viewpoint.radius + slack_of(plan->viewpoint)) {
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
    tree_free_children(plan, place->node);
    plan->changed = true;
}

static bool ball_encloses(const Plan *plan, ChunkKey key)
{
    Box box = key_box(key);
    Vec3 eye = plan->viewpoint.position;
    Vec3 farthest = vec3_max(vec3_sub(eye, box.min), vec3_sub(box.max, eye));
    return key.lod <= plan->top_lod && vec3_length(farthest) <= plan->viewpoint.radius;
}

static void cover_ball(Plan *plan, const Place *place)
{
    Node *node = place->node;
    bool was_enclosed = node->enclosed;
    node->enclosed = ball_encloses(plan, place->key);
    if (was_enclosed && node->enclosed)
        return;
    double leave_at = plan->viewpoint.radius + slack_of(plan->viewpoint) +
                      size_of(MIN(place->key.lod, plan->top_lod)) / 2;
    if (!node->present) {
        enter_if_near(plan, node, place->key, false);
    } else if (plan->viewpoint.radius == 0 || distance_to(plan, place->key) > leave_at) {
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

static void find_candidates(Plan *plan, const Place *place)
{
    if (!place->node->present || place->key.lod == 0)
        return;
    if (steps_to(plan, place->key) >= reach_of(plan->viewpoint, place->key.lod))
        return;
    if (!place->node->children) {
        Candidate candidate = {distance_to(plan, place->key), place->node, place->key};
        BUFFER_PUSH(&plan->candidates, candidate);
    } else if (place->key.lod > 1) {
        pass_children(plan, place, find_candidates);
    }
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
    for (int face = 0; *splits > 0 && face < FACE_COUNT; face++) {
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

/* What lies beside a branch must be of its level, or the branch's children would be two finer. */
static void balance(Plan *plan, const Place *place)
{
    if (!place->node->children)
        return;
    for (int face = 0; face < FACE_COUNT; face++) {
        ChunkKey beside = key_neighbour(place->key, face);
        Node *coarser = node_beside(place, face) ? NULL : coarser_leaf_at(plan, &beside);
        if (coarser)
            split(plan, coarser, beside);
    }
    pass_branches(plan, place, balance);
}

static bool has_much_finer_neighbour(const Place *place)
{
    for (int face = 0; face < FACE_COUNT; face++) {
        const Node *beside = node_beside(place, face);
        for (int octant = 0; beside && beside->children && octant < 8; octant++) {
            if ((octant >> face / 2 & 1) != face % 2 && beside->children[octant].children)
                return true;
        }
    }
    return false;
}

static void coarsen(Plan *plan, const Place *place)
{
    Node *node = place->node;
    int lod = place->key.lod;
    if (!node->children)
        return;
    pass_branches(plan, place, coarsen);
    if (lod > plan->top_lod)
        return;
    /* While splits are still to come, balance may yet need what is near their reach. */
    if (steps_to(plan, place->key) <
        grip_of(plan->viewpoint, lod) + !plan->settled * 2 * size_of(lod))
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
    const Node *node = place->node;
    if (node->children && !node->enclosed) {
        pass_children(plan, place, measure_scope);
    } else if (node->present) {
        Box read = box_grow(key_box(place->key), READ_MARGIN << place->key.lod);
        plan->step->scope = extent_join(plan->step->scope, extent_around(read));
    }
}

static void measure_spans(Plan *plan, const Place *place)
{
    if (!place->node->children)
        return;
    Extent *span = &plan->spans[place->key.lod - 1];
    *span = extent_join(*span, extent_grow(extent_at(key_child(place->key, 0).at), 0, 1));
    pass_branches(plan, place, measure_spans);
}

void tree_reshape(Plan *plan, Viewpoint viewpoint, int64_t splits)
{
    plan->viewpoint = viewpoint;
    plan->top_lod = top_lod_of(viewpoint);
    pass_tree(plan, cover_ball);
    plan->settled = refine(plan, splits);
    pass_until_stable(plan, balance);
    /* Balance makes leaves that may be in reach themselves. */
    plan->settled = plan->settled && refine(plan, 0);
    pass_until_stable(plan, coarsen);
    buffer_free(&plan->candidates);
    plan->step->scope = NO_EXTENT;
    pass_tree(plan, measure_scope);
    for (int lod = 0; lod < OCTANT_LOD; lod++)
        plan->spans[lod] = NO_EXTENT;
    plan->spans[OCTANT_LOD] = (Extent){{-1, -1, -1}, {0, 0, 0}};
    pass_tree(plan, measure_spans);
}

size_t plan_expected_bytes(Viewpoint viewpoint)
{
    /* Above the top level, the ball lies in up to eight nodes of each level, and all are split. */
    const size_t upper_nodes = (size_t)(OCTANT_LOD - top_lod_of(viewpoint)) * 8 * 8;
    const size_t lower_nodes = (size_t)viewpoint_chunks(viewpoint) * 3 / 2;
    return sizeof(Plan) + (viewpoint.radius > 0 ? upper_nodes + lower_nodes : 0) * sizeof(Node);
}
