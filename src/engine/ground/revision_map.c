/* The map is a copy-on-write B-tree in Morton order. That order keeps neighbours in one node, so a
 * node's bounding box is tight, and a search for a box descends only where it can find
 * something. */
#include "engine/ground/revision_map.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum {
    FANOUT = 16
};

typedef struct RevisionNode Node;

typedef union Slot {
    uint64_t revision;
    Node *child;
} Slot;

struct RevisionNode {
    atomic_uint references;
    uint16_t count;
    bool is_leaf;
    Extent bounds;
    uint64_t latest;           /* the highest revision below it */
    int32_t places[FANOUT][3]; /* in a branch, no place in child i > 0 is less than places[i] */
    Slot slots[FANOUT];
};

static inline bool precedes(const int32_t a[3], const int32_t b[3])
{
    /* The axis that differs in the highest bit decides. */
    int deciding = 0;
    uint32_t widest = (uint32_t)(a[0] ^ b[0]);
    for (int axis = 1; axis < 3; axis++) {
        uint32_t difference = (uint32_t)(a[axis] ^ b[axis]);
        if (widest < difference && widest < (widest ^ difference)) {
            widest = difference;
            deciding = axis;
        }
    }
    return a[deciding] < b[deciding];
}

/* Counts the node's places that are at or before `at`. */
static int rank_of(const Node *node, const int32_t at[3])
{
    int low = node->is_leaf ? 0 : 1;
    int high = node->count;
    while (low < high) {
        int middle = (low + high) / 2;
        if (precedes(at, node->places[middle]))
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static bool leaf_has(const Node *leaf, int rank, const int32_t at[3])
{
    return rank > 0 && memcmp(leaf->places[rank - 1], at, sizeof leaf->places[0]) == 0;
}

RevisionMap revision_map_share(RevisionMap map)
{
    if (map.root)
        atomic_fetch_add_explicit(&map.root->references, 1, memory_order_relaxed);
    return map;
}

void revision_map_release(RevisionMap map)
{
    Node *node = map.root;
    if (!node || atomic_fetch_sub(&node->references, 1) > 1)
        return;
    for (int i = 0; !node->is_leaf && i < node->count; i++)
        revision_map_release((RevisionMap){node->slots[i].child});
    free(node);
}

uint64_t revision_map_get(RevisionMap map, const int32_t at[3])
{
    const Node *node = map.root;
    while (node && extent_holds(node->bounds, at)) {
        int rank = rank_of(node, at);
        if (node->is_leaf)
            return leaf_has(node, rank, at) ? node->slots[rank - 1].revision : 0;
        node = node->slots[rank - 1].child;
    }
    return 0;
}

bool revision_map_visit(RevisionMap map, Extent extent, RevisionVisitor *visit, void *context)
{
    const Node *node = map.root;
    if (!node || !extent_overlaps(node->bounds, extent))
        return true;
    for (int i = 0; i < node->count; i++) {
        bool go_on = node->is_leaf ? !extent_holds(extent, node->places[i]) ||
                                         visit(context, node->places[i], node->slots[i].revision)
                                   : revision_map_visit((RevisionMap){node->slots[i].child}, extent,
                                                        visit, context);
        if (!go_on)
            return false;
    }
    return true;
}

/* Returns `latest`, or a higher revision that lies below the node and in the extent. */
static uint64_t latest_within(const Node *node, Extent extent, uint64_t latest)
{
    const Extent shared = extent_meet(node->bounds, extent);
    if (node->latest <= latest || extent_is_empty(shared))
        return latest;
    if (memcmp(&shared, &node->bounds, sizeof shared) == 0)
        return node->latest;
    for (int i = 0; i < node->count; i++) {
        if (!node->is_leaf)
            latest = latest_within(node->slots[i].child, extent, latest);
        else if (node->slots[i].revision > latest && extent_holds(extent, node->places[i]))
            latest = node->slots[i].revision;
    }
    return latest;
}

uint64_t revision_map_latest(RevisionMap map, Extent extent)
{
    return map.root ? latest_within(map.root, extent, 0) : 0;
}

static Node *node_create(bool is_leaf, size_t *bytes)
{
    Node *node = malloc(sizeof *node);
    if (node) {
        *node = (Node){.references = 1, .is_leaf = is_leaf, .bounds = NO_EXTENT};
        *bytes += sizeof *node;
    }
    return node;
}

static void copy_slots(Node *to, const Node *from, int first)
{
    to->count = (uint16_t)(from->count - first);
    memcpy(to->places, from->places + first, to->count * sizeof to->places[0]);
    memcpy(to->slots, from->slots + first, to->count * sizeof to->slots[0]);
}

/* Copies the node at `link` if it is shared, so that the caller may change it. */
static bool own(Node **link, size_t *bytes)
{
    Node *shared = *link;
    if (atomic_load(&shared->references) == 1)
        return true;
    Node *copy = node_create(shared->is_leaf, bytes);
    if (!copy)
        return false;
    copy->bounds = shared->bounds;
    copy->latest = shared->latest;
    copy_slots(copy, shared, 0);
    for (int i = 0; !copy->is_leaf && i < copy->count; i++)
        revision_map_share((RevisionMap){copy->slots[i].child});
    *link = copy;
    revision_map_release((RevisionMap){shared});
    return true;
}

static void insert(Node *node, int rank, const int32_t at[3], Slot slot)
{
    size_t after = (size_t)(node->count++ - rank);
    memmove(node->places + rank + 1, node->places + rank, after * sizeof node->places[0]);
    memmove(node->slots + rank + 1, node->slots + rank, after * sizeof node->slots[0]);
    memcpy(node->places[rank], at, sizeof node->places[0]);
    node->slots[rank] = slot;
}

static void refit(Node *node)
{
    node->bounds = NO_EXTENT;
    node->latest = 0;
    for (int i = 0; i < node->count; i++) {
        const Slot slot = node->slots[i];
        node->latest = MAX(node->latest, node->is_leaf ? slot.revision : slot.child->latest);
        node->bounds = extent_join(node->bounds,
                                   node->is_leaf ? extent_at(node->places[i]) : slot.child->bounds);
    }
}

static bool split_child(Node *parent, int rank, size_t *bytes)
{
    Node *low = parent->slots[rank - 1].child;
    Node *high = node_create(low->is_leaf, bytes);
    if (!high)
        return false;
    copy_slots(high, low, FANOUT / 2);
    low->count = FANOUT / 2;
    refit(low);
    refit(high);
    insert(parent, rank, high->places[0], (Slot){.child = high});
    return true;
}

/* Makes sure that the root is not shared and has room for another slot. */
static bool prepare_root(RevisionMap *map, size_t *bytes)
{
    Node *old = map->root;
    if (old && old->count < FANOUT)
        return own(&map->root, bytes);
    Node *root = node_create(!old, bytes);
    if (!root)
        return false;
    if (old) {
        insert(root, 0, old->places[0], (Slot){.child = old});
        root->bounds = old->bounds;
        root->latest = old->latest;
    }
    map->root = root;
    return true;
}

bool revision_map_put(RevisionMap *map, const int32_t at[3], uint64_t revision, size_t *bytes)
{
    if (!prepare_root(map, bytes))
        return false;
    /* A full node is split on the way down, so a parent always has room for a new child. */
    for (Node *node = map->root;;) {
        node->bounds = extent_join(node->bounds, extent_at(at));
        node->latest = MAX(node->latest, revision);
        int rank = rank_of(node, at);
        if (node->is_leaf) {
            if (leaf_has(node, rank, at))
                node->slots[rank - 1].revision = revision;
            else
                insert(node, rank, at, (Slot){.revision = revision});
            return true;
        }
        Node **child = &node->slots[rank - 1].child;
        if (!own(child, bytes) || ((*child)->count == FANOUT && !split_child(node, rank, bytes)))
            return false;
        node = node->slots[rank_of(node, at) - 1].child;
    }
}

static void erase(Node *node, int index)
{
    size_t after = (size_t)(--node->count - index);
    memmove(node->places + index, node->places + index + 1, after * sizeof node->places[0]);
    memmove(node->slots + index, node->slots + index + 1, after * sizeof node->slots[0]);
}

/* Requires that the place is below `link`. A node is freed when it is empty, and is never merged
 * with another, so the tree is at most as deep as it was at its fullest. */
static bool remove_below(Node **link, const int32_t at[3], size_t *bytes)
{
    if (!own(link, bytes))
        return false;
    Node *node = *link;
    const int index = rank_of(node, at) - 1;
    if (!node->is_leaf && !remove_below(&node->slots[index].child, at, bytes))
        return false;
    if (node->is_leaf || !node->slots[index].child)
        erase(node, index);
    refit(node);
    if (node->count == 0) {
        free(node);
        *link = NULL;
    }
    return true;
}

bool revision_map_remove(RevisionMap *map, const int32_t at[3], size_t *bytes)
{
    return revision_map_get(*map, at) == 0 || remove_below(&map->root, at, bytes);
}
