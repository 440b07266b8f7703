/* Applies a brush to a draft, brick by brick. A brush writes to copies of its bricks, so the order
 * in which it visits them does not matter. */
#include "engine/edit/stroke.h"

#include <stdlib.h>

/* Kept solid that a brush has laid bare. */
typedef struct Exposure {
    int32_t at[3];
    uint8_t material;
} Exposure;

static bool find_edits(Draft *draft, Extent points, bool *has_edits)
{
    *has_edits = false;
    const Extent places = bricks_holding(points);
    EXTENT_EACH (at, places) {
        const DraftBrick *brick = draft_brick(draft, (ChunkKey){0, {at[0], at[1], at[2]}});
        if (!brick)
            return false;
        *has_edits |= draft_current(brick) != NULL;
    }
    return true;
}

/* Samples the ground around these points, with all that the brush and the rules will read. */
static bool prepare(Stroke *stroke, Extent points)
{
    Draft *draft = stroke->draft;
    const double depth = brush_depth_read(stroke->brush);
    const Extent measured = extent_grow(points, 1, 1);
    const int32_t surface_margin = depth > 0 ? 1 + (int32_t)ceil(depth) : 0;
    const int32_t ruled_margin = MAX(surface_margin + 1, 2);
    const Extent ruled = extent_grow(points, ruled_margin, ruled_margin);
    const bool has_rules =
        !material_set_is_empty(&stroke->spared) || rules_may_protect(draft->rules, ruled);
    if (!find_edits(draft, extent_grow(points, 2, 2), &stroke->is_near_edits))
        return false;
    const int32_t sharp_margin = has_rules ? 3 : 1 + stroke->is_near_edits;
    const int32_t margin = depth > 0 ? surface_margin + REDISTANCE_MARGIN : sharp_margin;
    if (!draft_sample(draft, 0, extent_grow(points, margin, margin), &stroke->overlay))
        return false;
    Samples *samples = draft->tools->scratch->samples;
    overlay_apply(&stroke->overlay, samples);
    stroke->samples = samples;
    stroke->distances = depth > 0 ? &draft->tools->distances : NULL;
    if (stroke->distances)
        redistance(samples, measured, depth, &draft->tools->distances);
    stroke->keep =
        has_rules ? draft_mark_kept(draft, &stroke->overlay, &stroke->spared, ruled) : NULL;
    return true;
}

/* A crossing shows the source's material at the crossing itself, which may be the one that was just
 * dug away. So kept solid that is laid bare gets its own material written out. */
static void note_exposures(const Stroke *stroke, const Target *target, Buffer *exposures)
{
    for (int i = 0; i < FACE_NEIGHBOURS; i++) {
        const int32_t index = near_index(stroke->samples, target->index, i);
        if (stroke->keep[index] != KEEP_MATERIAL ||
            has_opposite_neighbour(stroke->samples, index, FACE_NEIGHBOURS))
            continue;
        Exposure exposure = {.material = stroke->draft->tools->sample_materials[index]};
        for (int axis = 0; axis < 3; axis++)
            exposure.at[axis] = target->at[axis] + near_offsets[i][axis];
        BUFFER_PUSH(exposures, exposure);
    }
}

static Sample ruled_result(const Stroke *stroke, const Target *target, Buffer *exposures)
{
    const Sample result = stroke_result(stroke, target);
    if (!stroke->keep || samples_equal(result, target->sample))
        return result;
    const Samples *samples = stroke->samples;
    const bool is_solid = sample_value(result, samples->shaped[target->index]) < 0;
    if (rules_forbid(samples, stroke->keep, target->index, is_solid))
        return target->sample;
    if (!is_solid && samples->value[target->index] < 0 && stroke->brush->op != BRUSH_RESTORE)
        note_exposures(stroke, target, exposures);
    return result;
}

static bool stroke_brick(Stroke *stroke, const int32_t place[3], Extent *written, Buffer *exposures)
{
    const Brush *brush = stroke->brush;
    const Extent points = extent_meet(brick_points(place), brush_extent(brush));
    DraftBrick *brick = draft_brick(stroke->draft, (ChunkKey){0, {place[0], place[1], place[2]}});
    if (!brick)
        return false;
    const FineBrick *current = draft_current(brick);
    if (!current && brush->op == BRUSH_RESTORE)
        return true;
    if (!prepare(stroke, points))
        return false;

    const double reach = brush_reach(brush);
    Extent changed = NO_EXTENT;
    EXTENT_EACH (at, points) {
        const int32_t index = samples_index_of(stroke->samples, at);
        if (stroke_is_idle_at(stroke, index))
            continue;
        const double distance =
            brush->op == BRUSH_PASTE
                ? 0
                : shape_lattice_distance(&brush->shape, vec3(at[0], at[1], at[2]));
        if (distance >= reach)
            continue;
        const int point = brick_point(at);
        const Target target = {at, index, distance, fine_get(current, point)};
        const Sample result = ruled_result(stroke, &target, exposures);
        if (samples_equal(result, target.sample))
            continue;
        if (!brick->next && !(brick->next = fine_copy(current)))
            return error_no_memory(stroke->draft->error);
        fine_set(brick->next, point, result);
        changed = extent_join(changed, extent_at(at));
    }
    brick->changed = extent_join(brick->changed, changed);
    *written = extent_join(*written, changed);
    return true;
}

/* The copies are swapped in last, so each brick saw its neighbours as they were before. */
static void swap_in_copies(Draft *draft, Extent written)
{
    const Extent places = bricks_holding(written);
    EXTENT_EACH (place, places) {
        DraftBrick *brick = draft_find(draft, (ChunkKey){0, {place[0], place[1], place[2]}});
        if (brick && brick->next) {
            free(brick->after);
            brick->after = brick->next;
            brick->next = NULL;
        }
    }
}

static bool write_exposures(Draft *draft, const Buffer *exposures, Extent *written)
{
    for (size_t i = 0; i < BUFFER_COUNT(exposures, Exposure); i++) {
        const Exposure *exposure = &BUFFER_ITEMS(exposures, Exposure)[i];
        DraftBrick *brick = draft_brick_at(draft, exposure->at);
        if (!brick)
            return false;
        const Sample before = fine_get(draft_current(brick), brick_point(exposure->at));
        if (!draft_write(draft, brick, exposure->at, (Sample){before.distance, exposure->material}))
            return false;
        *written = extent_join(*written, extent_at(exposure->at));
    }
    return !exposures->failed || error_no_memory(draft->error);
}

bool draft_apply_brush(Draft *draft, const Brush *brush)
{
    const Materials *materials = draft->tools->materials;
    Stroke stroke = {draft, brush, .spared = rules_spared(draft->rules, materials, brush)};
    bool ok =
        brush->op != BRUSH_PASTE || prefab_decode(&stroke.prefab, brush->paste.data, materials,
                                                  draft->base->field->cell_size, draft->error);
    Extent written = NO_EXTENT;
    Buffer exposures = {0};
    const Extent places = bricks_holding(brush_extent(brush));
    EXTENT_EACH (place, places) {
        ok = ok && (!brush_meets_brick(brush, place) ||
                    stroke_brick(&stroke, place, &written, &exposures));
    }
    if (ok && !extent_is_empty(written)) {
        swap_in_copies(draft, written);
        ok = write_exposures(draft, &exposures, &written);
        BUFFER_PUSH(&draft->written, written);
    }
    buffer_free(&exposures);
    prefab_free(&stroke.prefab);
    return ok;
}
