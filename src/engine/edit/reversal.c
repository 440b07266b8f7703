/* Takes chosen edits back, brick by brick.
 *
 * Each sample's history is walked from its newest undo record to its oldest. A chosen edit offers
 * the sample its earlier value. An edit that stays, and that changed the sample's content, ends the
 * walk. An earlier revert sends the walk back to the revision that it restored, past the edits that
 * it undid. So those neither stand in the way nor are undone twice, and a revert can be repeated.
 */
#include <stdlib.h>

#include "engine/edit/draft.h"

enum {
    BRICKS_AT_ONCE = 32
};

/* The walk through one sample's history. */
typedef struct SampleWalk {
    uint64_t newest; /* the latest revision still to be met; 0 once the walk has ended */
    uint64_t back_to;
    Sample earlier;
    bool has_earlier;
    bool has_later_distance; /* an edit that stays has given it its present distance */
} SampleWalk;

typedef struct BrickWalk {
    const ReversalPlace *place;
    size_t chosen_met;
    SampleWalk samples[BRICK_POINTS];
} BrickWalk;

/* Several bricks are walked at once, to save round trips to a database. */
typedef struct Walks {
    Draft *draft;
    const Reversal *reversal;
    bool has_failed;
    size_t count, current;
    BrickWalk bricks[BRICKS_AT_ONCE];
} Walks;

static int compare_revisions(const void *a, const void *b)
{
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

static void step_back(SampleWalk *walk, const UndoRecord *record, const UndoSample *undo,
                      uint64_t revision, bool is_chosen)
{
    if (revision > walk->newest)
        return;
    if (is_chosen) {
        walk->earlier = undo->before;
        walk->has_earlier = true;
        walk->back_to = revision - 1;
    } else if (record->is_of_revert) {
        walk->newest = undo->back_to;
    } else if (undo->changed_content) {
        walk->newest = 0;
    } else {
        walk->has_later_distance |= !walk->has_earlier;
    }
}

/* The records come brick by brick, in the order asked for. */
static bool take_record(void *context, StoredBrick stored)
{
    Walks *walks = context;
    DraftTools *tools = walks->draft->tools;
    const UndoRecord *record = &tools->record;
    const uint64_t revision = stored.version.revision;
    walks->has_failed = !undo_decode(&tools->codec, stored, &tools->record, walks->draft->error);
    if (walks->has_failed)
        return false;
    while (walks->current + 1 < walks->count &&
           memcmp(&walks->bricks[walks->current].place->place, &stored.version.place,
                  sizeof(ChunkKey)) != 0)
        walks->current++;
    BrickWalk *walk = &walks->bricks[walks->current];
    const bool is_chosen =
        bsearch(&revision, walks->reversal->revisions, walks->reversal->revision_count,
                sizeof revision, compare_revisions);
    walk->chosen_met += is_chosen;
    for (const UndoSample *undo = record->samples; undo < record->samples + record->count; undo++)
        step_back(&walk->samples[undo->point], record, undo, revision, is_chosen);
    return true;
}

static bool walk_histories(Walks *walks, const ReversalPlace *places, size_t count)
{
    Draft *draft = walks->draft;
    UndoRange ranges[BRICKS_AT_ONCE];
    for (size_t i = 0; i < count; i++) {
        BrickWalk *walk = &walks->bricks[i];
        walk->place = &places[i];
        walk->chosen_met = 0;
        for (int point = 0; point < BRICK_POINTS; point++)
            walk->samples[point] = (SampleWalk){.newest = UINT64_MAX};
        ranges[i] = (UndoRange){places[i].place, places[i].oldest, draft->base->revision};
    }
    walks->count = count;
    walks->current = 0;
    walks->has_failed = false;
    return store_scan_undo(draft->tools->source.store, ranges, count, take_record, walks,
                           draft->error) &&
           !walks->has_failed;
}

/* A later edit's surface depends on the samples beside it, even where it left their content alone.
 * The earlier value would move that surface if it is the farther one. */
static bool shapes_later_surface(const SampleWalk *walk, Sample present, float field_value)
{
    const float now = sample_value(present, field_value);
    const float earlier = sample_value(walk->earlier, field_value);
    return walk->has_later_distance && (now < 0) == (earlier < 0) && fabsf(now) < fabsf(earlier);
}

static bool take_back_samples(Draft *draft, const BrickWalk *walk, DraftBrick *brick,
                              const uint8_t *keep)
{
    const Samples *samples = draft->tools->scratch->samples;
    UndoRecord *record = &draft->tools->record;
    record->is_of_revert = true;
    record->count = 0;
    const Extent points = brick_points(brick->place.at);
    EXTENT_EACH (at, points) {
        const int point = brick_point(at);
        const int32_t index = samples_index_of(samples, at);
        const SampleWalk *own = &walk->samples[point];
        const Sample present = fine_get(brick->before, point);
        if (!own->has_earlier)
            continue;
        /* A sample that keeps a later edit's distance must not hide that edit from later walks. */
        const bool keeps_distance = shapes_later_surface(own, present, samples->shaped[index]);
        Sample result = own->earlier;
        if (keeps_distance)
            result.distance = present.distance;
        const uint64_t back_to = keeps_distance ? draft->base->revision : own->back_to;
        const bool is_solid = sample_value(result, samples->shaped[index]) < 0;
        if (keep && rules_forbid(samples, keep, index, is_solid))
            continue;
        /* A sample that comes out the same is recorded too, since its edits no longer stand. */
        record->samples[record->count++] =
            (UndoSample){(uint16_t)point, present, .back_to = back_to};
        if (!samples_equal(result, present) && !draft_write(draft, brick, at, result))
            return false;
    }
    return record->count == 0 || undo_encode(&draft->tools->codec, record, &brick->undo) ||
           error_no_memory(draft->error);
}

/* The rules must see the ground as it was, so each brick's result waits in `next` until the end. */
static bool take_back_brick(Draft *draft, const BrickWalk *walk)
{
    const ReversalPlace *place = walk->place;
    if (walk->chosen_met != place->record_count)
        return FAIL(draft->error, ERROR_EXPIRED,
                    "an edit's undo record is gone; it may have been pruned");
    DraftBrick *brick = draft_brick(draft, place->place);
    const Extent ruled = extent_grow(brick_points(place->place.at), 2, 2);
    const bool has_rules = rules_may_protect(draft->rules, ruled);
    /* overlay_materials() reads one point farther. */
    const Extent sampled = has_rules ? extent_grow(ruled, 0, 1) : brick_points(place->place.at);
    Overlay overlay;
    if (!brick || !draft_sample(draft, 0, sampled, &overlay))
        return false;
    overlay_apply(&overlay, draft->tools->scratch->samples);
    const bool ok = take_back_samples(
        draft, walk, brick,
        has_rules ? draft_mark_kept(draft, &overlay, &(MaterialSet){0}, ruled) : NULL);
    brick->next = brick->after;
    brick->after = NULL;
    return ok;
}

bool draft_revert(Draft *draft, const Reversal *reversal)
{
    Walks *walks = malloc(sizeof *walks);
    if (!walks)
        return error_no_memory(draft->error);
    walks->draft = draft;
    walks->reversal = reversal;
    bool ok = true;
    for (size_t i = 0; ok && i < reversal->place_count; i++) {
        if (i % BRICKS_AT_ONCE == 0)
            ok = walk_histories(walks, &reversal->places[i],
                                MIN(reversal->place_count - i, BRICKS_AT_ONCE));
        ok = ok && take_back_brick(draft, &walks->bricks[i % BRICKS_AT_ONCE]);
    }
    free(walks);
    for (DraftBrick *brick = draft->bricks; brick; brick = brick->link) {
        brick->after = brick->next;
        brick->next = NULL;
        if (brick->after)
            draft_note_written(draft, brick->changed);
    }
    return ok;
}
