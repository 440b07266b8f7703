/* Chooses which changes a step makes to a plan's tree, and in what order.
 *
 * There are three kinds of work: refining, moving the ball, and coarsening. They come in that order
 * of importance, so a step with a small budget spends it on the ground nearest to the viewer. The
 * other two go first only when they have waited too long. */
#include <stdlib.h>

#include "engine/view/tree.h"

enum {
    USUAL_NODES = 4096 /* a larger tree may have more splits in a step, since each step walks it */
};

typedef struct Candidate {
    double distance;
    Node *node;
    ChunkKey key;
} Candidate;

static bool ball_encloses(const Plan *plan, ChunkKey key)
{
    Box box = key_box(key);
    Vec3 eye = plan->viewpoint.position;
    Vec3 farthest = vec3_max(vec3_sub(eye, box.min), vec3_sub(box.max, eye));
    return key.lod <= plan->top_lod && vec3_length(farthest) <= plan->viewpoint.radius;
}

/* A node leaves some way beyond where it enters, so that pacing changes nothing. */
static bool is_left_behind(const Plan *plan, ChunkKey key)
{
    const Viewpoint *viewpoint = &plan->viewpoint;
    const double limit = viewpoint->radius + viewpoint_slack(*viewpoint) +
                         chunk_size(MIN(key.lod, plan->top_lod)) / 2;
    return viewpoint->radius == 0 || distance_to(viewpoint->position, key) > limit;
}

static void cover_ball(Plan *plan, const Place *place)
{
    Node *node = place->node;
    const ChunkKey key = place->key;
    const bool is_enclosed = ball_encloses(plan, key);
    if (node->enclosed && is_enclosed)
        return;
    const size_t postponed = plan->postponed;
    if (!node->present && is_in_ball(plan, key) && !tree_enter(plan, place)) {
        plan->postponed++;
        plan->is_behind |=
            distance_to_use(plan, plan->viewpoint.position, key) <= plan->viewpoint.radius;
    } else if (node->present && is_left_behind(plan, key)) {
        plan->postponed += is_promised(plan, key) || !tree_leave(plan, node, key);
    }
    if (node->present && key.lod > plan->top_lod)
        plan->postponed += !tree_split(plan, node, key);
    pass_children(plan, place, cover_ball);
    node->enclosed = is_enclosed && plan->postponed == postponed;
    /* A node is not told of edits in the parts of it that were outside the ball. */
    for (int octant = 0; node->children && octant < 8; octant++)
        node->empty &= !node->children[octant].present || node->children[octant].empty;
}

/* Splits that only make way for a node to enter do not count against the limit on splits. */
static void move_ball(Plan *plan)
{
    const int splits = plan->budget.splits;
    plan->budget.splits = UNLIMITED;
    plan->is_behind = false;
    pass_tree(plan, cover_ball);
    plan->budget.splits = splits;
    if (!plan->is_behind)
        plan->promised = plan->viewpoint;
}

static void add_candidate(Plan *plan, Node *leaf, ChunkKey key)
{
    const Candidate candidate = {distance_to(plan->viewpoint.position, key), leaf, key};
    BUFFER_PUSH(&plan->candidates, candidate);
}

static void find_candidates(Plan *plan, const Place *place)
{
    if (!place->node->present || place->key.lod == 0 ||
        !viewpoint_splits(plan->viewpoint, place->key))
        return;
    if (!place->node->children)
        add_candidate(plan, place->node, place->key);
    else if (place->key.lod > 1)
        pass_children(plan, place, find_candidates);
}

/* Lists the leaves that should be split, and returns how many there are. */
static size_t list_candidates(Plan *plan)
{
    plan->candidates.size = 0;
    pass_tree(plan, find_candidates);
    const Buffer *details = &plan->details->keys;
    for (size_t i = 0; i < BUFFER_COUNT(details, ChunkKey); i++) {
        ChunkKey key = BUFFER_ITEMS(details, ChunkKey)[i];
        Node *leaf = tree_leaf_at(plan, &key);
        if (leaf)
            add_candidate(plan, leaf, key);
    }
    plan->failed |= plan->candidates.failed;
    return BUFFER_COUNT(&plan->candidates, Candidate);
}

static int nearest_first(const void *a, const void *b)
{
    double difference = ((const Candidate *)a)->distance - ((const Candidate *)b)->distance;
    return (difference > 0) - (difference < 0);
}

/* Returns whether there is no more to refine. */
static bool refine(Plan *plan)
{
    for (;;) {
        const size_t count = list_candidates(plan);
        if (count == 0 || plan->budget.splits == 0 || plan->is_full || plan->failed)
            return count == 0;
        Candidate *candidates = BUFFER_ITEMS(&plan->candidates, Candidate);
        qsort(candidates, count, sizeof *candidates, nearest_first);
        /* The children of the nearest candidates may be nearer than the rest, so the list is made
         * again after those. */
        const double horizon = 2 * candidates->distance + CHUNK_CELLS;
        for (size_t i = 0; i < count && candidates[i].distance <= horizon; i++) {
            if (!tree_split(plan, candidates[i].node, candidates[i].key))
                return false;
        }
    }
}

static void merge_distant(Plan *plan, const Place *place)
{
    Node *node = place->node;
    const int lod = place->key.lod;
    if (!node->children)
        return;
    pass_branches(plan, place, merge_distant);
    /* A split that is still to come may need its coarser neighbours to stay split. */
    const double margin = plan->is_refined ? 0 : 2 * chunk_size(lod);
    if (lod > plan->top_lod || plan->is_full ||
        axis_distance_to(plan->viewpoint.position, place->key) <
            merge_distance(plan->viewpoint, lod) + margin)
        return;
    for (int octant = 0; octant < 8; octant++) {
        if (node->children[octant].children)
            return;
    }
    if (!has_much_finer_neighbour(place) && !details_include(plan->details, place->key))
        tree_merge(plan, node, place->key);
}

static void coarsen(Plan *plan)
{
    for (plan->changed = true; plan->changed && !plan->is_full;) {
        plan->changed = false;
        pass_tree(plan, merge_distant);
    }
}

static void merge_to_top(Plan *plan, const Place *place)
{
    if (place->key.lod > plan->top_lod)
        pass_children(plan, place, merge_to_top);
    else if (place->node->children)
        tree_merge(plan, place->node, place->key);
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

static void measure(Plan *plan)
{
    plan->step->scope = NO_EXTENT;
    pass_tree(plan, measure_scope);
    for (int lod = 0; lod < OCTANT_LOD; lod++)
        plan->spans[lod] = NO_EXTENT;
    plan->spans[OCTANT_LOD] = (Extent){{-1, -1, -1}, {0, 0, 0}};
    pass_tree(plan, measure_spans);
}

static size_t expected_nodes(Viewpoint viewpoint)
{
    /* Above the top level, the ball lies in up to eight nodes of each level, and all are split. */
    const size_t upper_nodes = (size_t)(OCTANT_LOD - viewpoint_top_lod(viewpoint)) * 8 * 8;
    const size_t lower_nodes = (size_t)viewpoint_chunks(viewpoint) * 3 / 2;
    return viewpoint.radius > 0 ? upper_nodes + lower_nodes : 0;
}

size_t plan_expected_bytes(Viewpoint viewpoint)
{
    return sizeof(Plan) + expected_nodes(viewpoint) * sizeof(Node);
}

static bool is_overgrown(const Plan *plan)
{
    const size_t detail_nodes = 8 * BUFFER_COUNT(&plan->details->keys, ChunkKey);
    return plan->node_count > expected_nodes(plan->viewpoint) * 5 / 4 + detail_nodes;
}

static void set_budget(Plan *plan, Budget budget)
{
    plan->budget = budget;
    plan->is_full = budget.chunks == 0;
}

/* Covers the new ball whatever that costs. With `starts_over`, it costs only a few chunks. */
static void move_ball_at_once(Plan *plan, bool starts_over)
{
    const Budget budget = plan->budget;
    set_budget(plan, (Budget){UNLIMITED, .chunks = UNLIMITED});
    plan->promised = plan->viewpoint;
    if (starts_over)
        pass_tree(plan, merge_to_top);
    move_ball(plan);
    set_budget(plan, budget);
}

void tree_reshape(Plan *plan, Viewpoint viewpoint, Budget budget)
{
    const Viewpoint promised = plan->promised;
    const bool is_paced = budget.chunks != UNLIMITED;
    const bool arrives =
        promised.radius == 0 ||
        vec3_length(vec3_sub(viewpoint.position, promised.position)) > promised.radius;
    const bool has_moved = vec3_length(vec3_sub(viewpoint.position, plan->viewpoint.position)) > 0;
    if (budget.splits != UNLIMITED)
        budget.splits *= arrives ? 0 : 1 + (int)(plan->node_count / USUAL_NODES);
    set_budget(plan, budget);
    plan->viewpoint = viewpoint;
    plan->top_lod = viewpoint_top_lod(viewpoint);
    plan->details_digest = plan->details->digest;
    plan->loads = (int)plan->undelivered;
    plan->postponed = 0;
    plan->is_refined = false;

    /* A commit can report an earlier position, but not an earlier radius. */
    if (!is_paced || arrives || viewpoint.radius != promised.radius) {
        move_ball_at_once(plan, is_paced && arrives);
        plan->is_refined = refine(plan);
    } else {
        /* A walker who outruns the view leaves a trail of fine chunks, which must not grow for
         * ever. */
        if (has_moved && is_overgrown(plan))
            coarsen(plan);
        /* A ball that has fallen behind gets every second step. */
        plan->moved_ball_first = plan->is_behind && !plan->moved_ball_first;
        if (!plan->moved_ball_first)
            refine(plan);
        move_ball(plan);
        plan->is_refined = refine(plan);
    }
    coarsen(plan);
    plan->settled = plan->is_refined && !plan->is_full && plan->postponed == 0;
    /* After running out of memory the tree may not cover any ball, so the next step starts over. */
    if (plan->failed)
        plan->promised.radius = 0;
    buffer_free(&plan->candidates);
    measure(plan);
}
