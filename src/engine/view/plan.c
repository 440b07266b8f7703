#include <stdlib.h>

#include "base/allocation.h"
#include "core/compiler.h"
#include "engine/view/tree.h"

Plan *plan_create(void)
{
    static const Details none;
    Plan *plan = calloc(1, sizeof(Plan));
    if (plan)
        plan->details = &none;
    return plan;
}

void plan_use_details(Plan *plan, const Details *details)
{
    plan->details = details;
}

void plan_leave_stitching(Plan *plan, const ChunkTable *stored)
{
    plan->stored = stored;
}

void plan_destroy(Plan *plan)
{
    for (int octant = 0; plan && octant < 8; octant++)
        tree_free_children(plan, &plan->octants[octant]);
    free(plan);
}

size_t plan_bytes(const Plan *plan)
{
    return allocation_size(plan) + plan->node_count * sizeof(Node);
}

AffectedChunks affected_chunks(Extent written)
{
    AffectedChunks affected;
    for (int lod = 0; lod <= OCTANT_LOD; lod++) {
        int32_t margin = READ_MARGIN << lod;
        affected.chunks[lod] =
            extent_is_empty(written)
                ? NO_EXTENT
                : extent_shift(extent_grow(written, margin + 1, margin), CHUNK_SHIFT + lod);
    }
    return affected;
}

static bool may_have_changed(const Snapshot *snapshot, ChunkKey key, uint64_t revision)
{
    if (key.lod <= MAX_LOD && snapshot_stamp(snapshot, key) >= revision)
        return true;
    /* A plan may have marked the chunk as empty, which the edit has made untrue. */
    return snapshot_has_edits(snapshot, 0, extent_around(key_box(key))) &&
           field_classify(snapshot->field, key_box(key)) != FILL_MIXED;
}

int affected_top_lod(const AffectedChunks *affected, const Snapshot *snapshot, uint64_t revision)
{
    for (int lod = OCTANT_LOD; lod >= 0 && !extent_is_empty(affected->chunks[lod]); lod--) {
        const Extent chunks = affected->chunks[lod];
        if (vec3_largest(vec3_sub(extent_box(chunks).max, extent_box(chunks).min)) > 1)
            return lod; /* there are too many chunks to check one by one */
        EXTENT_EACH (at, chunks) {
            if (may_have_changed(snapshot, (ChunkKey){lod, {at[0], at[1], at[2]}}, revision))
                return lod;
        }
    }
    return -1;
}

static bool is_near_edit(const Plan *plan, ChunkKey key)
{
    return extent_holds(plan->edited->chunks[key.lod], key.at);
}

/* Passes over the children that are near the edit, without reading the others. */
static inline void pass_edited_children(Plan *plan, const Place *place, Pass *pass)
{
    Node *children = place->node->children;
    if (!children)
        return;
    static const unsigned high_octants[3] = {0xaa, 0xcc, 0xf0};
    const Extent near = plan->edited->chunks[place->key.lod - 1];
    unsigned octants = 0xff;
    for (int axis = 0; axis < 3; axis++) {
        const int32_t low = 2 * place->key.at[axis];
        const bool has_low = near.min[axis] <= low && low <= near.max[axis];
        const bool has_high = near.min[axis] <= low + 1 && low + 1 <= near.max[axis];
        octants &= has_low * ~high_octants[axis] | has_high * high_octants[axis];
    }
    for (; octants; octants &= octants - 1) {
        const int octant = lowest_bit32(octants);
        pass(plan, &(Place){&children[octant], key_child(place->key, octant), place, octant});
    }
}

static void find_outdated(Plan *plan, const Place *place)
{
    const Node *node = place->node;
    if (plan->changed || !is_near_edit(plan, place->key) || !node->present)
        return;
    if (node->empty)
        plan->changed = !is_empty(plan, place->key);
    else if (!node->children && place->key.lod <= MAX_LOD)
        plan->changed = !node->known || node->stamp != snapshot_stamp(plan->snapshot, place->key);
    pass_edited_children(plan, place, find_outdated);
}

bool plan_is_touched(Plan *plan, const Snapshot *snapshot, const AffectedChunks *affected, int top)
{
    if (top < 0 || !extent_overlaps(plan->spans[top], affected->chunks[top]))
        return false;
    plan->snapshot = snapshot;
    plan->edited = affected;
    plan->changed = false;
    pass_tree(plan, find_outdated);
    return plan->changed;
}

static void notice_edits(Plan *plan, const Place *place)
{
    Node *node = place->node;
    if (!node->present || !is_near_edit(plan, place->key))
        return;
    /* A node that is no longer empty may change its neighbours' masks. */
    if (node->empty && !is_empty(plan, place->key)) {
        node->empty = false;
        plan->needs_full_pass = true;
    }
    pass_edited_children(plan, place, notice_edits);
}

/* A face towards empty space has no vertices, so its bit would only change the etag. */
static unsigned mask_of(const Place *place)
{
    unsigned mask = 0;
    for (int face = 0; place->key.lod > 0 && face < FACE_COUNT; face++) {
        const Node *beside = node_beside(place, face);
        mask |= (unsigned)(beside && beside->children && !beside->empty) << face;
    }
    return mask;
}

static void list_wanted(Plan *plan, const Place *place)
{
    Node *node = place->node;
    if (!node->present || node->empty || !(plan->needs_full_pass || is_near_edit(plan, place->key)))
        return;
    if (node->children || place->key.lod > MAX_LOD) {
        if (plan->needs_full_pass)
            pass_children(plan, place, list_wanted);
        else
            pass_edited_children(plan, place, list_wanted);
        return;
    }
    if (place->key.lod > 0)
        plan->fine_radius =
            MIN(plan->fine_radius, distance_to(plan->viewpoint.position, place->key));
    unsigned mask = plan->stored ? 0 : mask_of(place);
    bool is_current = node->known && node->mask == mask;
    if (is_current && !is_near_edit(plan, place->key))
        return;
    WantedChunk wanted = {place->key, mask, snapshot_stamp(plan->snapshot, place->key), node};
    /* The chunk is not known until it is delivered, in case this step is left unfinished. */
    node->known = is_current && node->stamp == wanted.stamp;
    if (!node->known)
        BUFFER_PUSH(&plan->step->wanted, wanted);
}

static void report(const Plan *plan, Step *step)
{
    const Viewpoint promised = plan->promised;
    const double drift = vec3_length(vec3_sub(promised.position, plan->viewpoint.position));
    const double least = plan->settled ? promised.near : 0;
    step->settled = plan->settled && !plan->details->is_partial;
    step->viewpoint = promised;
    step->fine_radius = MIN(MAX(plan->fine_radius - drift, least), promised.radius);
}

static bool tree_serves(const Plan *plan, Viewpoint viewpoint)
{
    return plan->settled && plan->details_digest == plan->details->digest &&
           viewpoint_serves(plan->viewpoint, viewpoint);
}

bool plan_suits(Plan *plan, Viewpoint viewpoint, Step *step)
{
    if (plan->needs_full_pass || plan->undelivered > 0 || !tree_serves(plan, viewpoint))
        return false;
    plan->promised = viewpoint;
    report(plan, step);
    return true;
}

bool plan_step(Plan *plan, Viewpoint viewpoint, const Snapshot *snapshot, Extent edited,
               Budget budget, Step *step)
{
    plan->snapshot = snapshot;
    plan->step = step;
    const AffectedChunks affected = affected_chunks(edited);
    plan->edited = &affected;
    step->wanted.size = 0;
    if (!extent_is_empty(edited))
        pass_tree(plan, notice_edits);

    bool reshapes = !tree_serves(plan, viewpoint);
    plan->needs_full_pass |= reshapes || plan->undelivered > 0;
    plan->failed = reshapes && !buffer_reserve(&step->removed, plan->node_count * sizeof(ChunkKey));
    if (!reshapes)
        plan->promised = viewpoint;
    else if (!plan->failed)
        tree_reshape(plan, viewpoint, budget);
    const size_t ahead = BUFFER_COUNT(&step->wanted, WantedChunk);
    if (plan->needs_full_pass)
        plan->fine_radius = INFINITY;
    if (plan->failed)
        plan_forget(plan); /* so that the next step still finds what was edited */
    else if (plan->needs_full_pass || !extent_is_empty(edited))
        pass_tree(plan, list_wanted);

    plan->failed |= step->wanted.failed;
    step->wanted.failed = step->removed.failed = false;
    plan->settled &= !plan->failed;
    plan->needs_full_pass = plan->failed;
    plan->undelivered = BUFFER_COUNT(&step->wanted, WantedChunk) - ahead;
    report(plan, step);
    return !plan->failed;
}

ChunkAction plan_deliver(Plan *plan, const WantedChunk *wanted, uint64_t etag, bool is_needed)
{
    Node *leaf = wanted->leaf;
    bool had = leaf->held;
    bool same = had && leaf->etag == etag;
    leaf->stamp = wanted->stamp;
    leaf->etag = etag;
    leaf->mask = (uint8_t)wanted->mask;
    leaf->known = true;
    leaf->held = is_needed;
    plan->undelivered--;
    if (is_needed)
        return same ? CHUNK_KEEP : CHUNK_SEND;
    return had ? CHUNK_REMOVE : CHUNK_KEEP;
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
