#include "engine/view/details.h"

#include <stdlib.h>
#include <xxhash.h>

#define VISIBLE_WIDTHS 50.0 /* a building gets details within this many times its width */
#define KEEP_FACTOR 1.25    /* and it keeps them until it is this much farther away */

/* A node that a building needs to have split. */
typedef struct Need {
    double visibility;
    const Building *building;
    ChunkKey key;
} Need;

typedef struct Choice {
    const Details *before;
    Viewpoint viewpoint;
    int top_lod;
    const Snapshot *snapshot;
    Buffer needs; /* a binary heap, with the most visible first */
    ChunkKey keys[MOST_DETAILS];
    size_t count;
    bool is_full; /* a new detail did not fit, so no less visible one is added */
} Choice;

static double adding_range(int32_t width)
{
    return VISIBLE_WIDTHS * width + DETAIL_SLACK;
}

double details_range(int32_t width)
{
    return KEEP_FACTOR * adding_range(width);
}

static int compare_keys(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(ChunkKey));
}

bool details_include(const Details *details, ChunkKey key)
{
    return details->keys.size > 0 &&
           bsearch(&key, details->keys.data, BUFFER_COUNT(&details->keys, ChunkKey), sizeof key,
                   compare_keys);
}

static void push_need(Buffer *heap, Need need)
{
    if (!BUFFER_PUSH(heap, need))
        return;
    Need *needs = BUFFER_ITEMS(heap, Need);
    size_t at = BUFFER_COUNT(heap, Need) - 1;
    for (; at > 0 && needs[(at - 1) / 2].visibility < need.visibility; at = (at - 1) / 2)
        needs[at] = needs[(at - 1) / 2];
    needs[at] = need;
}

static Need pop_need(Buffer *heap)
{
    heap->size -= sizeof(Need);
    Need *needs = BUFFER_ITEMS(heap, Need);
    const size_t count = BUFFER_COUNT(heap, Need);
    const Need first = needs[0];
    size_t at = 0;
    for (size_t child = 1; child < count; at = child, child = 2 * at + 1) {
        child += child + 1 < count && needs[child + 1].visibility > needs[child].visibility;
        if (needs[child].visibility <= needs[count].visibility)
            break;
        needs[at] = needs[child];
    }
    needs[at] = needs[count];
    return first;
}

static double distance_to_building(const Choice *choice, const Building *building)
{
    const Vec3 eye = choice->viewpoint.position;
    return box_distance(extent_box(building->bounds), (Box){eye, eye});
}

/* Lists the nodes of a level, among these, that the building needs to have split. */
static void find_needs(Choice *choice, const Building *building, int lod, Extent within)
{
    const Extent lost = building_lost_at(building, lod);
    if (extent_is_empty(lost))
        return;
    /* A long wall is seen a piece at a time, so its far end must not outrank a hut nearby. */
    const double size = MIN(building_width(building), CHUNK_CELLS);
    const Extent nodes =
        extent_meet(extent_shift(extent_grow(lost, 1, 0), CHUNK_SHIFT + lod), within);
    EXTENT_EACH (at, nodes) {
        const ChunkKey key = {lod, {at[0], at[1], at[2]}};
        const double distance = MAX(distance_to(choice->viewpoint.position, key),
                                    distance_to_building(choice, building));
        const double limit =
            choice->viewpoint.radius * (details_include(choice->before, key) ? KEEP_FACTOR : 1);
        if (distance <= limit + DETAIL_SLACK &&
            snapshot_has_edits(choice->snapshot, 0, extent_meet(extent_around(key_box(key)), lost)))
            push_need(&choice->needs, (Need){size / (distance + 1), building, key});
    }
}

static bool is_split(const Choice *choice, ChunkKey key)
{
    bool found = key.lod > choice->top_lod || viewpoint_splits(choice->viewpoint, key);
    for (size_t i = choice->count; !found && i-- > 0;)
        found = compare_keys(&choice->keys[i], &key) == 0;
    return found;
}

static ChunkKey parent_of(ChunkKey key)
{
    return (ChunkKey){key.lod + 1, {key.at[0] >> 1, key.at[1] >> 1, key.at[2] >> 1}};
}

/* A node can be split only if it and its six neighbours exist, so their parents are added too.
 * Returns false if that would pass the limit. */
static bool add_split(Choice *choice, ChunkKey key, size_t limit)
{
    if (is_split(choice, key))
        return true;
    for (int face = 0; face < FACE_COUNT; face++) {
        if (!add_split(choice, parent_of(key_neighbour(key, face)), limit))
            return false;
    }
    if (choice->count >= limit)
        return false;
    choice->keys[choice->count++] = key;
    return true;
}

/* Returns whether the node will be split. */
static bool meet_need(Choice *choice, Need need)
{
    if (is_split(choice, need.key))
        return true;
    const Details *before = choice->before;
    const bool was_split =
        details_include(before, need.key) ||
        (before->viewpoint.radius > 0 && viewpoint_splits(before->viewpoint, need.key));
    if (!was_split && (choice->is_full || distance_to_building(choice, need.building) >
                                              adding_range(building_width(need.building))))
        return false;
    const size_t count = choice->count;
    if (add_split(choice, need.key, was_split ? MOST_DETAILS : USUAL_DETAILS))
        return true;
    choice->count = count;
    choice->is_full = true;
    return false;
}

bool details_choose(Details *details, Viewpoint viewpoint, const Snapshot *snapshot,
                    const Buffer *buildings)
{
    const Extent anywhere = extent_grow((Extent){0}, WORLD_CELLS, WORLD_CELLS);
    Choice choice = {details, viewpoint, viewpoint_top_lod(viewpoint), .snapshot = snapshot};
    for (size_t i = 0; i < BUFFER_COUNT(buildings, Building); i++) {
        const Building *building = &BUFFER_ITEMS(buildings, Building)[i];
        if (distance_to_building(&choice, building) <= details_range(building_width(building)))
            find_needs(&choice, building, MIN(building_outline_lod(building), MAX_LOD), anywhere);
    }
    while (choice.needs.size > 0) {
        const Need need = pop_need(&choice.needs);
        const Extent children = extent_grow(extent_at(key_child(need.key, 0).at), 0, 1);
        if (meet_need(&choice, need) && need.key.lod > 1)
            find_needs(&choice, need.building, need.key.lod - 1, children);
    }

    qsort(choice.keys, choice.count, sizeof(ChunkKey), compare_keys);
    Buffer keys = {0};
    const bool ok =
        !choice.needs.failed && buffer_append(&keys, choice.keys, choice.count * sizeof(ChunkKey));
    buffer_free(&choice.needs);
    if (!ok)
        return false;
    buffer_free(&details->keys);
    details->keys = keys;
    details->digest = keys.size > 0 ? XXH3_64bits(keys.data, keys.size) : 0;
    details->viewpoint = viewpoint;
    return true;
}
