#include "engine/edit/draft.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

/* A DraftBrick starts with its place, so either can be a key. */
static int compare_places(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(ChunkKey));
}

DraftBrick *draft_find(const Draft *draft, ChunkKey place)
{
    DraftBrick **found = tfind(&place, &draft->by_place, compare_places);
    return found ? *found : NULL;
}

DraftBrick *draft_brick(Draft *draft, ChunkKey place)
{
    DraftBrick *brick = draft_find(draft, place);
    if (brick)
        return brick;
    uint64_t revision = revision_map_get(draft->base->bricks[place.lod], place.at);
    const Brick *before = NULL;
    if (revision > 0) {
        const BrickSource *source = &draft->tools->source;
        before = source->load(source->context, (BrickVersion){place, revision}, draft->error);
        if (!before)
            return NULL;
    }
    brick = malloc(sizeof *brick);
    if (brick) {
        *brick = (DraftBrick){place,
                              revision,
                              before,
                              .changed = NO_EXTENT,
                              .stale = NO_EXTENT,
                              .link = draft->bricks};
    }
    if (!brick || !tsearch(brick, &draft->by_place, compare_places)) {
        free(brick);
        error_no_memory(draft->error);
        return NULL;
    }
    return draft->bricks = brick;
}

DraftBrick *draft_brick_at(Draft *draft, const int32_t at[3])
{
    const Extent place = bricks_holding(extent_at(at));
    return draft_brick(draft, (ChunkKey){0, {place.min[0], place.min[1], place.min[2]}});
}

bool draft_write(Draft *draft, DraftBrick *brick, const int32_t at[3], Sample sample)
{
    if (!brick->after && !(brick->after = fine_copy(brick->before)))
        return error_no_memory(draft->error);
    fine_set(brick->after, brick_point(at), sample);
    brick->changed = extent_join(brick->changed, extent_at(at));
    return true;
}

void draft_note_written(Draft *draft, Extent extent)
{
    const size_t count = BUFFER_COUNT(&draft->written, Extent);
    if (count > 0) {
        Extent *last = &BUFFER_ITEMS(&draft->written, Extent)[count - 1];
        const Box joined = extent_box(extent_join(*last, extent));
        if (vec3_largest(vec3_sub(joined.max, joined.min)) < 2 * BRICK_SIDE) {
            *last = extent_join(*last, extent);
            return;
        }
    }
    BUFFER_PUSH(&draft->written, extent);
}

bool draft_sample(Draft *draft, int lod, Extent points, Overlay *overlay)
{
    Grid grid = grid_of_extent(lod, points);
    overlay_init(overlay, grid);
    EXTENT_EACH (at, overlay->places) {
        const DraftBrick *brick = draft_brick(draft, (ChunkKey){lod, {at[0], at[1], at[2]}});
        if (!brick)
            return false;
        overlay_add(overlay, brick->place, draft_current(brick));
    }
    field_sample_columns(draft->base->field, grid, draft->tools->scratch->samples);
    field_fill(draft->base->field, draft->tools->scratch->samples, COVER_ALL);
    return true;
}

const uint8_t *draft_mark_kept(Draft *draft, const Overlay *overlay, const MaterialSet *spared,
                               Extent points)
{
    DraftTools *tools = draft->tools;
    Samples *samples = tools->scratch->samples;
    if (!material_set_is_empty(spared)) {
        overlay_materials(overlay, draft->base->field, samples, points,
                          &tools->scratch->mesher->crossings, tools->sample_materials);
    }
    rules_mark(draft->rules, spared, samples, points, tools->sample_materials, tools->keep);
    return tools->keep;
}

static bool check_size(const Brush *brushes, size_t count, Error *error)
{
    size_t bricks = 0;
    for (size_t i = 0; i < count && bricks <= MAX_EDIT_BRICKS; i++) {
        Extent places = bricks_holding(brush_extent(&brushes[i]));
        EXTENT_EACH (place, places)
            bricks += brush_meets_brick(&brushes[i], place);
    }
    return bricks <= MAX_EDIT_BRICKS ||
           FAIL(error, ERROR_TOO_LARGE,
                "the brushes reach more than %d bricks of 16 cells a side; split the edit",
                MAX_EDIT_BRICKS);
}

static bool index_changes(Draft *draft)
{
    Buffer *changes = &draft->changes;
    for (DraftBrick *brick = draft->bricks; brick; brick = brick->link) {
        if (!brick->after)
            continue;
        brick->is_freed = brick_is_unedited(brick->place.lod, brick->after);
        const BrickChange change = {brick->place, brick->changed, brick->is_freed};
        BUFFER_PUSH(changes, change);
    }
    if (!changes->failed && !draft->written.failed)
        draft->snapshot = snapshot_follow(draft->base, (Bytes){changes->data, changes->size});
    return draft->snapshot || error_no_memory(draft->error);
}

static bool change_samples(Draft *draft, const EditRequest *request)
{
    bool ok = check_size(request->brushes, request->brush_count, draft->error);
    for (size_t i = 0; ok && i < request->brush_count; i++)
        ok = draft_apply_brush(draft, &request->brushes[i]);
    return ok && (!request->reversal || draft_revert(draft, request->reversal)) &&
           (request->rules.loose_samples == 0 || draft_remove_pieces(draft)) &&
           draft_compare(draft, !request->reversal && !request->is_dry_run);
}

bool draft_make(Draft *draft, const Snapshot *base, const EditRequest *request, DraftTools *tools,
                Error *error)
{
    *draft = (Draft){.base = base, .rules = &request->rules, .tools = tools, .error = error};
    bool ok = change_samples(draft, request);
    if (request->is_dry_run)
        return ok;
    for (int lod = 1; ok && lod <= MAX_LOD; lod++)
        ok = draft_coarsen(draft, lod);
    return ok && index_changes(draft);
}

static void free_brick(void *node)
{
    DraftBrick *brick = node;
    free(brick->after);
    free(brick->next);
    buffer_free(&brick->undo);
    buffer_free(&brick->stored);
    free(brick);
}

void draft_free(Draft *draft)
{
    tdestroy(draft->by_place, free_brick);
    buffer_free(&draft->written);
    buffer_free(&draft->changes);
    buffer_free(&draft->pieces);
    buffer_free(&draft->debris);
    snapshot_release(draft->snapshot);
}
