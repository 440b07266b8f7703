/* Compares each sample before and after a whole edit. That gives the edit's volumes and its undo
 * records. */
#include <stdlib.h>

#include "engine/edit/draft.h"
#include "wire/pack.h"

enum {
    AIR = -1
};

/* Returns the material that fills a sample, or AIR. */
static int content_of(Sample sample, float field_value, uint8_t field_material)
{
    if (sample_value(sample, field_value) >= 0)
        return AIR;
    return sample.material == NATURAL ? field_material : sample.material;
}

static void count_points(Draft *draft, const DraftBrick *brick, const Crossings *points)
{
    const Samples *samples = draft->tools->scratch->samples;
    UndoRecord *record = &draft->tools->record;
    for (size_t i = 0; i < points->count; i++) {
        const uint8_t *at = points->edges[i].at;
        UndoSample *undo = &record->samples[i];
        const float value = samples->value[samples_index(samples, at[0], at[1], at[2])];
        const int before = content_of(undo->before, value, points->materials[i]);
        const int after =
            content_of(fine_get(brick->after, undo->point), value, points->materials[i]);
        undo->changed_content = before != after;
        if (before != after && before != AIR)
            draft->volume_change.removed[before]++;
        if (before != after && after != AIR)
            draft->volume_change.added[after]++;
    }
    record->count = points->count;
    record->is_of_revert = false;
}

/* Fills the tools' record, and narrows the brick's `changed` to the points that differ in the end.
 */
static void compare_brick(Draft *draft, DraftBrick *brick)
{
    const Field *field = draft->base->field;
    Samples *samples = draft->tools->scratch->samples;
    const Extent written = brick->changed;
    field_sample_columns(field, grid_of_extent(0, extent_grow(written, 0, 1)), samples);
    field_fill(field, samples, COVER_ALL);

    Crossings *points = &draft->tools->scratch->mesher->crossings;
    points->count = 0;
    brick->changed = NO_EXTENT;
    EXTENT_EACH (at, written) {
        const int point = brick_point(at);
        const Sample before = fine_get(brick->before, point);
        if (samples_equal(before, fine_get(brick->after, point)))
            continue;
        brick->changed = extent_join(brick->changed, extent_at(at));
        draft->tools->record.samples[points->count] = (UndoSample){(uint16_t)point, before, {0}};
        samples->fractions[points->count] = 0;
        points->edges[points->count++] = grid_edge_at(&samples->grid, at);
    }
    field_materials(field, samples, points->edges, samples->fractions, points->count,
                    points->materials);
    count_points(draft, brick, points);
}

bool draft_compare(Draft *draft, bool makes_records)
{
    DraftTools *tools = draft->tools;
    for (DraftBrick *brick = draft->bricks; brick; brick = brick->link) {
        if (brick->after)
            compare_brick(draft, brick);
        if (extent_is_empty(brick->changed)) {
            free(brick->after);
            brick->after = NULL;
        } else if (makes_records && !undo_encode(&tools->codec, &tools->record, &brick->undo)) {
            return error_no_memory(draft->error);
        }
    }
    return true;
}

void pack_material_volumes(Buffer *out, const uint64_t samples[MATERIAL_COUNT],
                           const Materials *materials, double cell_size)
{
    MapWriter map = map_begin(out);
    for (int id = 0; id < MATERIAL_COUNT; id++) {
        if (samples[id] > 0) {
            map_key(&map, materials->by_id[id].name);
            pack_double(out, (double)samples[id] * (cell_size * cell_size * cell_size));
        }
    }
    map_end(&map);
}
