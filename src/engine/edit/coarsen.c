/* Propagates an edit from each level to the next coarser one.
 *
 * Stored samples are distances only near the surface, so a long edge cannot be interpolated through
 * them: that would shrink and terrace what was built. Instead a coarse edge takes its crossing from
 * whichever of its two halves, one level finer, is crossed. The result depends on the edge alone,
 * so neighbouring chunks agree. Because this happens at edit time, a coarse chunk never reads finer
 * bricks. */
#include <stdlib.h>
#include <string.h>

#include "engine/edit/draft.h"

enum {
    SPAN = BRICK_SIDE + 1
};

/* The state for recomputing one coarse brick's stale points from a grid of the next finer level. */
typedef struct Coarsening {
    Extent stale;
    Samples *samples;
    Overlay overlay;
    Crossings
        *halves; /* the crossed half of each edge that needs a record, in the records' order */
    bool field_solid[SPAN][SPAN][SPAN];
} Coarsening;

static Edge finer_point(const Coarsening *coarsening, const int32_t at[3])
{
    Edge point = {0};
    for (int axis = 0; axis < 3; axis++)
        point.at[axis] = (uint8_t)(2 * (at[axis] - coarsening->stale.min[axis]) + APRON);
    return point;
}

static bool is_solid(const Coarsening *coarsening, Edge point)
{
    const Samples *samples = coarsening->samples;
    return samples->value[samples_index(samples, point.at[0], point.at[1], point.at[2])] < 0;
}

static bool *field_solid_at(Coarsening *coarsening, Edge point)
{
    return &coarsening->field_solid[point.at[1] / 2][point.at[2] / 2][point.at[0] / 2];
}

static bool is_flipped(Coarsening *coarsening, Edge point)
{
    return is_solid(coarsening, point) != *field_solid_at(coarsening, point);
}

static Edge stepped(Edge edge, int steps)
{
    edge.at[edge.axis] += (uint8_t)steps;
    return edge;
}

static void list_halves(Coarsening *coarsening)
{
    coarsening->halves->count = 0;
    EXTENT_EACH (at, coarsening->stale) {
        Edge start = finer_point(coarsening, at);
        bool solid = is_solid(coarsening, start);
        for (start.axis = 0; start.axis < 3; start.axis++) {
            Edge end = stepped(start, 2);
            if (is_solid(coarsening, end) == solid)
                continue;
            Edge half = stepped(start, is_solid(coarsening, stepped(start, 1)) == solid);
            if (is_flipped(coarsening, start) || is_flipped(coarsening, end) ||
                overlay_decides(&coarsening->overlay, half))
                coarsening->halves->edges[coarsening->halves->count++] = half;
        }
    }
}

static EdgeRecord record_from_half(const Coarsening *coarsening, size_t i)
{
    const Crossings *halves = coarsening->halves;
    Edge half = halves->edges[i];
    int32_t at[3];
    for (int axis = 0; axis < 3; axis++)
        at[axis] = coarsening->stale.min[axis] + (half.at[axis] - APRON) / 2;
    /* The step is rounded towards the middle of the edge, so it never lands on an end. */
    bool second = (half.at[half.axis] - APRON) % 2;
    int step = (halves->steps[i] + (second ? EDGE_STEPS : 1)) / 2;
    return (EdgeRecord){(uint16_t)(brick_point(at) * 3 + half.axis),
                        (uint16_t)step,
                        {halves->normals[2 * i], halves->normals[2 * i + 1]},
                        halves->materials[i],
                        0};
}

static void note_change(DraftBrick *brick, const int32_t at[3])
{
    brick->changed = extent_join(brick->changed, extent_at(at));
}

static void point_of_edge(const DraftBrick *brick, int edge, int32_t at[3])
{
    Extent points = brick_points(brick->place.at);
    at[0] = points.min[0] + edge / 3 % BRICK_SIDE;
    at[2] = points.min[2] + edge / 3 / BRICK_SIDE % BRICK_SIDE;
    at[1] = points.min[1] + edge / 3 / BRICK_SIDE / BRICK_SIDE;
}

static void write_flips(Coarsening *coarsening, DraftBrick *brick, CoarseBrick *after)
{
    EXTENT_EACH (at, coarsening->stale) {
        int point = brick_point(at);
        if (is_flipped(coarsening, finer_point(coarsening, at)) !=
            coarse_is_flipped(after, point)) {
            after->flipped[point / 64] ^= (uint64_t)1 << point % 64;
            note_change(brick, at);
        }
    }
}

/* Merges the new records with the old ones that are not stale. */
static void write_records(const Coarsening *coarsening, DraftBrick *brick,
                          const CoarseBrick *before, CoarseBrick *after)
{
    const EdgeRecord none = {.edge = BRICK_EDGES};
    size_t old = 0;
    for (size_t fresh = 0; old < before->record_count || fresh < coarsening->halves->count;) {
        EdgeRecord was = old < before->record_count ? before->records[old] : none;
        EdgeRecord is =
            fresh < coarsening->halves->count ? record_from_half(coarsening, fresh) : none;
        int edge = MIN(was.edge, is.edge);
        int32_t at[3];
        point_of_edge(brick, edge, at);
        bool is_stale = extent_holds(coarsening->stale, at);
        if (!is_stale || is.edge == edge)
            after->records[after->record_count++] = is_stale ? is : was;
        if (is_stale && memcmp(&was, &is, sizeof is) != 0)
            note_change(brick, at);
        old += was.edge == edge;
        fresh += is.edge == edge;
    }
}

static bool sample_finer(Draft *draft, int lod, Coarsening *coarsening)
{
    Extent ends = extent_grow(coarsening->stale, 0, 1);
    Extent finer;
    for (int axis = 0; axis < 3; axis++) {
        finer.min[axis] = 2 * ends.min[axis] - APRON;
        finer.max[axis] = 2 * ends.max[axis] + APRON;
    }
    if (!draft_sample(draft, lod - 1, finer, &coarsening->overlay))
        return false;
    EXTENT_EACH (at, ends) {
        Edge point = finer_point(coarsening, at);
        *field_solid_at(coarsening, point) = is_solid(coarsening, point);
    }
    overlay_apply(&coarsening->overlay, coarsening->samples);
    return true;
}

static bool coarsen_brick(Draft *draft, DraftBrick *brick)
{
    static const CoarseBrick unedited;
    Coarsening coarsening;
    coarsening.stale = brick->stale;
    coarsening.samples = draft->tools->scratch->samples;
    coarsening.halves = &draft->tools->scratch->mesher->crossings;
    if (!sample_finer(draft, brick->place.lod, &coarsening))
        return false;
    list_halves(&coarsening);

    const CoarseBrick *before = brick->before ? brick->before : &unedited;
    CoarseBrick *after = calloc(
        1, sizeof *after + (before->record_count + coarsening.halves->count) * sizeof(EdgeRecord));
    if (!after)
        return error_no_memory(draft->error);
    memcpy(after->flipped, before->flipped, sizeof after->flipped);
    write_flips(&coarsening, brick, after);
    overlay_place_crossings(&coarsening.overlay, draft->base->field, coarsening.samples,
                            draft->tools->scratch->mesher);
    write_records(&coarsening, brick, before, after);

    if (extent_is_empty(brick->changed)) {
        free(after);
        return true;
    }
    Brick *fitted = realloc(after, brick_size(brick->place.lod, after));
    brick->after = fitted ? fitted : after;
    return true;
}

static bool mark_stale(Draft *draft, const DraftBrick *finer)
{
    /* A changed point also affects the edges that end at it. At level 0 it changes its neighbours'
     * normals too. */
    int bend = finer->place.lod == 0 ? APRON : 0;
    Extent stale = extent_shift(extent_grow(finer->changed, 1 + bend, bend), 1);
    Extent places = bricks_holding(stale);
    EXTENT_EACH (at, places) {
        DraftBrick *brick =
            draft_brick(draft, (ChunkKey){finer->place.lod + 1, {at[0], at[1], at[2]}});
        if (!brick)
            return false;
        brick->stale = extent_join(brick->stale, extent_meet(stale, brick_points(at)));
    }
    return true;
}

bool draft_coarsen(Draft *draft, int lod)
{
    /* Newly loaded bricks join the list at its front, so a loop in progress does not visit them. */
    for (const DraftBrick *brick = draft->bricks; brick; brick = brick->link) {
        if (brick->place.lod == lod - 1 && brick->after && !mark_stale(draft, brick))
            return false;
    }
    for (DraftBrick *brick = draft->bricks; brick; brick = brick->link) {
        if (brick->place.lod == lod && !extent_is_empty(brick->stale) &&
            !coarsen_brick(draft, brick))
            return false;
    }
    return true;
}
