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
        before = draft->source.load(draft->source.context, (BrickVersion){place, revision},
                                    draft->error);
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

bool draft_sample(Draft *draft, int lod, Extent points, Overlay *overlay)
{
    Grid grid = grid_of_extent(lod, points);
    overlay_init(overlay, grid);
    EXTENT_EACH (at, overlay->places) {
        const DraftBrick *brick = draft_brick(draft, (ChunkKey){lod, {at[0], at[1], at[2]}});
        if (!brick)
            return false;
        overlay_add(overlay, brick->place, brick->after ? brick->after : brick->before);
    }
    field_sample_columns(draft->base->field, grid, draft->scratch->samples);
    field_fill(draft->base->field, draft->scratch->samples);
    return true;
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
    for (const DraftBrick *brick = draft->bricks; brick; brick = brick->link) {
        if (brick->after)
            buffer_append(changes, &(BrickChange){brick->place, brick->changed},
                          sizeof(BrickChange));
    }
    if (!changes->failed && !draft->written.failed)
        draft->snapshot = snapshot_follow(draft->base, (Bytes){changes->data, changes->size});
    return draft->snapshot || error_no_memory(draft->error);
}

bool draft_make(Draft *draft, const Snapshot *base, const Brush *brushes, size_t count,
                Scratch *scratch, BrickSource source, Error *error)
{
    *draft = (Draft){.base = base, .scratch = scratch, .source = source, .error = error};
    bool ok = check_size(brushes, count, error);
    for (size_t i = 0; ok && i < count; i++)
        ok = draft_apply_brush(draft, &brushes[i]);
    if (ok)
        draft_count_volumes(draft);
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
    free(brick);
}

void draft_free(Draft *draft)
{
    tdestroy(draft->by_place, free_brick);
    buffer_free(&draft->written);
    buffer_free(&draft->changes);
    snapshot_release(draft->snapshot);
}
