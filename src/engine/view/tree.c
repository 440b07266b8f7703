/* The single changes that can be made to a plan's tree. Each one keeps the tree balanced, so a step
 * can end after any of them.
 *
 * A leaf is loaded if it is present, may have a surface, and is not `known`. The cost of a change
 * is how many more such leaves it makes. A leaf that a step makes and then replaces costs nothing.
 */
#include "engine/view/tree.h"

#include <stdlib.h>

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

Node *tree_leaf_at(Plan *plan, ChunkKey *key)
{
    Node *octants = plan->octants;
    for (int lod = OCTANT_LOD; lod >= key->lod && octants; lod--) {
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

bool has_much_finer_neighbour(const Place *place)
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

/* The field's bounds can prove a large node empty and yet fail to prove it of a part. So a node
 * keeps what was known of it or of its parent, unless it has been edited. */
static bool is_still_empty(const Plan *plan, ChunkKey key, bool was_empty)
{
    return was_empty ? !snapshot_has_edits(plan->snapshot, 0, extent_around(key_box(key)))
                     : is_empty(plan, key);
}

static bool is_load(const Plan *plan, const Node *node, ChunkKey key)
{
    return node->present && !node->empty && !node->children && !node->known &&
           !(plan->stored && chunk_table_find(plan->stored, key));
}

static int count_loads(const Plan *plan, const Node *node, ChunkKey key)
{
    int count = is_load(plan, node, key);
    for (int octant = 0; node->children && octant < 8; octant++)
        count += count_loads(plan, &node->children[octant], key_child(key, octant));
    return count;
}

static void want_ahead(Plan *plan, const Node *node, ChunkKey key)
{
    if (plan->loads < plan->budget.chunks && is_load(plan, node, key)) {
        const WantedChunk wanted = {key, .stamp = snapshot_stamp(plan->snapshot, key)};
        BUFFER_PUSH(&plan->step->wanted, wanted);
        plan->loads++;
    }
    for (int octant = 0; node->children && octant < 8; octant++)
        want_ahead(plan, &node->children[octant], key_child(key, octant));
}

/* Charges the step for a change that gives `after`, or returns false if it does not fit. Unless its
 * chunks can be sent ahead, a step's first change always fits, or the plan could never make it. */
static bool charge(Plan *plan, int cost, const Node *after, ChunkKey key)
{
    const bool must_fit = plan->loads == 0 && !plan->is_full && !plan->budget.wants_ahead;
    if (cost > 0 && !must_fit && (plan->is_full || plan->loads + cost > plan->budget.chunks)) {
        if (plan->budget.wants_ahead && !plan->is_full)
            want_ahead(plan, after, key);
        plan->is_full = true;
        return false;
    }
    plan->loads += cost;
    return true;
}

/* Charges for putting `after` in a node's place, when one of the two has children and the other
 * has none. That also changes the masks of the leaves beside it. */
static bool charge_replacement(Plan *plan, const Node *before, const Node *after, ChunkKey key)
{
    if (plan->budget.chunks == UNLIMITED)
        return true;
    Node *restitched[FACE_COUNT];
    int count = 0;
    const bool changes_masks = !plan->stored && !(before->children ? before : after)->empty;
    for (int face = 0; changes_masks && face < FACE_COUNT; face++) {
        ChunkKey beside = key_neighbour(key, face);
        Node *leaf = tree_leaf_at(plan, &beside);
        if (leaf && beside.lod == key.lod && leaf->known && !leaf->empty)
            restitched[count++] = leaf;
    }
    const int cost = count + count_loads(plan, after, key) - count_loads(plan, before, key);
    if (!charge(plan, cost, after, key))
        return false;
    while (count-- > 0)
        restitched[count]->known = false;
    return true;
}

static void remove_chunks(Plan *plan, Node *node, ChunkKey key)
{
    /* Room for this was reserved as the step began. */
    if (node->held)
        BUFFER_PUSH(&plan->step->removed, key);
    for (int octant = 0; node->children && octant < 8; octant++)
        remove_chunks(plan, &node->children[octant], key_child(key, octant));
}

static void replace(Plan *plan, Node *node, ChunkKey key, Node after)
{
    remove_chunks(plan, node, key);
    tree_free_children(plan, node);
    *node = after;
    plan->node_count += after.children ? 8 : 0;
    plan->changed = true;
}

/* What lies beside a branch must be of its level, or the branch's children would be two finer. */
static bool split_coarser_neighbours(Plan *plan, ChunkKey key)
{
    for (int face = 0; face < FACE_COUNT; face++) {
        ChunkKey beside = key_neighbour(key, face);
        Node *leaf = tree_leaf_at(plan, &beside);
        if (leaf && beside.lod > key.lod && !tree_split(plan, leaf, beside))
            return false;
    }
    return true;
}

/* The children of a node that is entering the ball are left to enter one by one. */
static bool make_branch(Plan *plan, Node *node, ChunkKey key, bool empty)
{
    if (!split_coarser_neighbours(plan, key) || (node->present && plan->budget.splits == 0))
        return false;
    const Node branch = {.children = calloc(8, sizeof(Node)), .present = true, .empty = empty};
    plan->failed |= !branch.children;
    if (!branch.children)
        return false;
    for (int octant = 0; node->present && octant < 8; octant++) {
        const ChunkKey place = key_child(key, octant);
        Node *child = &branch.children[octant];
        child->present = is_in_ball(plan, place) || is_promised(plan, place);
        child->empty = child->present && (node->empty || is_empty(plan, place));
    }
    if (!charge_replacement(plan, node, &branch, key)) {
        free(branch.children);
        return false;
    }
    plan->budget.splits -= node->present && !node->empty;
    replace(plan, node, key, branch);
    return true;
}

bool tree_split(Plan *plan, Node *leaf, ChunkKey key)
{
    return leaf->children || make_branch(plan, leaf, key, leaf->empty);
}

bool tree_merge(Plan *plan, Node *node, ChunkKey key)
{
    const Node leaf = {.present = true, .empty = is_still_empty(plan, key, node->empty)};
    if (!charge_replacement(plan, node, &leaf, key))
        return false;
    replace(plan, node, key, leaf);
    return true;
}

bool tree_enter(Plan *plan, const Place *place)
{
    const bool empty = is_still_empty(plan, place->key, place->parent->node->empty);
    if (place->key.lod > plan->top_lod || has_much_finer_neighbour(place))
        return make_branch(plan, place->node, place->key, empty);
    const Node leaf = {.present = true, .empty = empty};
    if (!charge(plan, count_loads(plan, &leaf, place->key), &leaf, place->key))
        return false;
    *place->node = leaf;
    return true;
}

bool tree_leave(Plan *plan, Node *node, ChunkKey key)
{
    /* Each branch in it has neighbours of its own level, whose masks must be paid for. */
    for (int octant = 0; node->children && octant < 8; octant++) {
        Node *child = &node->children[octant];
        if (child->children && !tree_leave(plan, child, key_child(key, octant)))
            return false;
    }
    const Node absent = {0};
    if (node->children && !charge_replacement(plan, node, &absent, key))
        return false;
    replace(plan, node, key, absent);
    return true;
}
