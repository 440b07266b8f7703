/* Finds the pieces that an edit has cut off, and removes them.
 *
 * A flood fill starts from each solid sample beside one that the edit removed. It gives up once it
 * passes the largest size that may come loose, and marks what it has seen as anchored. A later fill
 * gives up as soon as it meets an anchored sample, so no sample is filled twice. */
#include <stdlib.h>

#include "engine/edit/debris.h"

enum {
    MAX_SEARCHED_BRICKS = 4 * MAX_EDIT_BRICKS
};

typedef enum Mark {
    MARK_AIR,
    MARK_REMOVED, /* air that was solid before the edit */
    MARK_SOLID,
    MARK_FILLED,
    MARK_ANCHORED,
} Mark;

typedef struct BrickMarks {
    uint8_t marks[BRICK_POINTS];
    uint8_t *materials; /* NULL until a piece needs them */
} BrickMarks;

typedef struct Search {
    Draft *draft;
    MaterialSet unbreakable;
    Buffer piece;     /* of Point: the fill's queue, and so all that it has met */
    DraftBrick *last; /* most steps stay within one brick */
    size_t brick_count;
} Search;

static bool mark_brick(Search *search, DraftBrick *brick)
{
    Draft *draft = search->draft;
    if (++search->brick_count > MAX_SEARCHED_BRICKS) {
        return FAIL(draft->error, ERROR_TOO_LARGE,
                    "the search for loose pieces passed %d bricks; lower loose, or split the edit",
                    MAX_SEARCHED_BRICKS);
    }
    brick->marks = malloc(sizeof *brick->marks);
    if (!brick->marks)
        return error_no_memory(draft->error);
    brick->marks->materials = NULL;

    const Field *field = draft->base->field;
    Samples *samples = draft->tools->scratch->samples;
    const Extent points = brick_points(brick->place.at);
    const Fill fill = field_sample_columns(field, grid_of_extent(0, points), samples);
    if (fill == FILL_MIXED)
        field_fill(field, samples, COVER_ALL);
    const float uniform = fill == FILL_SOLID ? -1 : 1;
    const FineBrick *current = draft_current(brick);
    for (int point = 0; point < BRICK_POINTS; point++) {
        const int32_t index = point % (BRICK_SIDE * BRICK_SIDE) +
                              point / (BRICK_SIDE * BRICK_SIDE) * samples->stride[1];
        const float value = fill == FILL_MIXED ? samples->value[index] : uniform;
        const bool is_solid = sample_value(fine_get(current, point), value) < 0;
        const bool was_solid = sample_value(fine_get(brick->before, point), value) < 0;
        brick->marks->marks[point] = is_solid ? MARK_SOLID : was_solid ? MARK_REMOVED : MARK_AIR;
    }
    return true;
}

/* Sets `last` to the point's brick. Returns NULL on failure. */
static uint8_t *mark_at(Search *search, const int32_t at[3])
{
    if (!search->last || !extent_holds(brick_points(search->last->place.at), at))
        search->last = draft_brick_at(search->draft, at);
    DraftBrick *brick = search->last;
    if (!brick || (!brick->marks && !mark_brick(search, brick)))
        return NULL;
    return &brick->marks->marks[brick_point(at)];
}

static bool find_materials(Search *search, DraftBrick *brick)
{
    Draft *draft = search->draft;
    DraftTools *tools = draft->tools;
    Samples *samples = tools->scratch->samples;
    const Extent points = brick_points(brick->place.at);
    Overlay overlay;
    brick->marks->materials = malloc(BRICK_POINTS);
    if (!brick->marks->materials)
        return error_no_memory(draft->error);
    if (!draft_sample(draft, 0, extent_grow(points, 0, 1), &overlay))
        return false;
    overlay_apply(&overlay, samples);
    overlay_materials(&overlay, draft->base->field, samples, points,
                      &tools->scratch->mesher->crossings, tools->sample_materials);
    EXTENT_EACH (at, points)
        brick->marks->materials[brick_point(at)] =
            tools->sample_materials[samples_index_of(samples, at)];
    return true;
}

static Point neighbour_of(Point point, int face)
{
    for (int axis = 0; axis < 3; axis++)
        point.at[axis] += near_offsets[face][axis];
    return point;
}

static bool is_at_world_wall(Point point)
{
    return !extent_holds(extent_grow((Extent){0}, WORLD_CELLS - 1, WORLD_CELLS - 1), point.at);
}

static bool visit(Search *search, Point point, bool *is_anchored)
{
    uint8_t *mark = mark_at(search, point.at);
    if (!mark)
        return false;
    *is_anchored |= *mark == MARK_ANCHORED;
    if (*mark != MARK_SOLID)
        return true;
    *mark = MARK_FILLED;
    *is_anchored |= BUFFER_COUNT(&search->piece, Point) >= search->draft->rules->loose_samples ||
                    is_at_world_wall(point);
    return BUFFER_PUSH(&search->piece, point) || error_no_memory(search->draft->error);
}

static bool fill(Search *search, Point start, bool *is_anchored)
{
    search->piece.size = 0;
    bool ok = visit(search, start, is_anchored);
    for (size_t i = 0; ok && !*is_anchored && i < BUFFER_COUNT(&search->piece, Point); i++) {
        const Point point = BUFFER_ITEMS(&search->piece, Point)[i];
        for (int face = 0; ok && face < FACE_NEIGHBOURS; face++)
            ok = visit(search, neighbour_of(point, face), is_anchored);
    }
    return ok;
}

/* Counts the piece's materials. Solid that a rule keeps anchors it. */
static bool weigh(Search *search, Piece *piece, bool *is_anchored)
{
    for (size_t i = 0; i < piece->count && !*is_anchored; i++) {
        const int32_t *at = piece->points[i].at;
        if (!mark_at(search, at) ||
            (!search->last->marks->materials && !find_materials(search, search->last)))
            return false;
        const uint8_t material = search->last->marks->materials[brick_point(at)];
        piece->samples[material]++;
        *is_anchored = material_set_has(&search->unbreakable, material) ||
                       rules_protect(search->draft->rules, at);
    }
    return true;
}

static bool settle(Search *search, const Piece *piece, bool is_anchored)
{
    /* Air that a mesh may still read, beside other solid, should not seem far from it. */
    const Sample air = {distance_encode(1), NATURAL};
    Extent removed = NO_EXTENT;
    for (size_t i = 0; i < piece->count; i++) {
        const int32_t *at = piece->points[i].at;
        uint8_t *mark = mark_at(search, at);
        if (!mark || (!is_anchored && !draft_write(search->draft, search->last, at, air)))
            return false;
        *mark = is_anchored ? MARK_ANCHORED : MARK_AIR;
        removed = extent_join(removed, extent_at(at));
    }
    if (!is_anchored)
        draft_note_written(search->draft, removed);
    return true;
}

static bool search_from(Search *search, Point start)
{
    const uint8_t *mark = mark_at(search, start.at);
    if (!mark || *mark != MARK_SOLID)
        return mark != NULL;
    bool is_anchored = false;
    if (!fill(search, start, &is_anchored))
        return false;
    Piece piece = {BUFFER_ITEMS(&search->piece, Point), BUFFER_COUNT(&search->piece, Point), {0}};
    return weigh(search, &piece, &is_anchored) &&
           (is_anchored || draft_report_piece(search->draft, &piece)) &&
           settle(search, &piece, is_anchored);
}

static bool search_around_removals(Search *search, const DraftBrick *brick)
{
    const Extent changed = brick->changed;
    if (!mark_at(search, changed.min))
        return false;
    EXTENT_EACH (at, changed) {
        const bool is_removed = brick->marks->marks[brick_point(at)] == MARK_REMOVED;
        for (int face = 0; is_removed && face < FACE_NEIGHBOURS; face++) {
            if (!search_from(search, neighbour_of((Point){{at[0], at[1], at[2]}}, face)))
                return false;
        }
    }
    return true;
}

bool draft_remove_pieces(Draft *draft)
{
    Search search = {draft, rules_spared(draft->rules, draft->tools->materials, NULL),
                     .last = NULL};
    bool ok = true;
    /* Newly loaded bricks join the list at its front, so this loop does not visit them. */
    for (const DraftBrick *brick = draft->bricks; ok && brick; brick = brick->link)
        ok = !brick->after || search_around_removals(&search, brick);
    for (DraftBrick *brick = draft->bricks; brick; brick = brick->link) {
        if (brick->marks)
            free(brick->marks->materials);
        free(brick->marks);
        brick->marks = NULL;
    }
    buffer_free(&search.piece);
    return ok;
}
