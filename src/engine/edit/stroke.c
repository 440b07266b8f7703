/* The level-0 steps of a draft: applying a brush, and counting what the whole edit changed. A brush
 * writes to copies of its bricks, so the order in which it visits them does not matter. */
#include <stdlib.h>

#include "engine/edit/draft.h"

/* The state for applying one brush to one brick. */
typedef struct Stroke {
    Draft *draft;
    const Brush *brush;
    DraftBrick *brick;
    const FineBrick *current; /* NULL if unedited */
    Overlay overlay;
    Extent written;
} Stroke;

typedef struct Sample {
    int8_t distance;
    uint8_t material;
} Sample;

static Sample sample_in(const FineBrick *brick, int point)
{
    return brick ? (Sample){brick->distances[point], brick->materials[point]}
                 : (Sample){UNEDITED, NATURAL};
}

static bool same_sample(Sample a, Sample b)
{
    return a.distance == b.distance && a.material == b.material;
}

/* Returns the grid's edge along x that starts at a lattice point. */
static Edge edge_from(const Grid *grid, const int32_t at[3])
{
    return (Edge){{(uint8_t)(at[0] - grid->origin[0]), (uint8_t)(at[1] - grid->origin[1]),
                   (uint8_t)(at[2] - grid->origin[2])},
                  0};
}

bool brush_meets_brick(const Brush *brush, const int32_t place[3])
{
    Extent points = extent_meet(brick_points(place), brush_extent(brush));
    return !extent_is_empty(points) &&
           shape_distance_bounds(&brush->shape, extent_box(points)).min < brush_reach(brush);
}

static uint8_t material_beside(const Stroke *stroke, const float *value, const int32_t at[3])
{
    const Samples *samples = stroke->draft->scratch->samples;
    int offset[3] = {0};
    deepest_neighbour(value, samples->stride, offset);
    Edge edge = edge_from(&samples->grid,
                          (int32_t[]){at[0] + offset[0], at[1] + offset[1], at[2] + offset[2]});
    uint8_t material = overlay_material(&stroke->overlay, edge.at);
    if (material == NATURAL)
        field_materials(stroke->draft->base->field, samples, &edge, &(float){0}, 1, &material);
    return material;
}

static Sample brushed(const Stroke *stroke, Sample sample, const int32_t at[3], double distance)
{
    const Brush *brush = stroke->brush;
    const Samples *samples = stroke->draft->scratch->samples;
    const float *value = samples->value + samples_index_of(samples, at);
    if (brush->op == BRUSH_PAINT)
        return (Sample){sample.distance, *value < 0 ? brush->shape.material : sample.material};

    float after = brush_value(brush, value, samples->stride, distance, at[1]);
    bool beyond_band = MIN(after, *value) >= BAND_CELLS || MAX(after, *value) <= -BAND_CELLS;
    if (after == *value || beyond_band)
        return sample;
    if (after >= 0)
        sample.material = NATURAL;
    else if (*value >= 0 && brush->op == BRUSH_SMOOTH)
        sample.material = material_beside(stroke, value, at);
    else if (*value >= 0)
        sample.material = brush->shape.material;
    return (Sample){distance_encode(after), sample.material};
}

static bool stroke_point(Stroke *stroke, const int32_t at[3], double distance)
{
    int point = brick_point(at);
    Sample before = sample_in(stroke->current, point);
    Sample after = brushed(stroke, before, at, distance);
    if (same_sample(before, after))
        return true;
    DraftBrick *brick = stroke->brick;
    brick->next = brick->next ? brick->next : fine_copy(stroke->current);
    if (!brick->next)
        return error_no_memory(stroke->draft->error);
    brick->next->distances[point] = after.distance;
    brick->next->materials[point] = after.material;
    stroke->written = extent_join(stroke->written, extent_at(at));
    return true;
}

static bool stroke_brick(Draft *draft, const Brush *brush, const int32_t place[3], Extent *written)
{
    Stroke stroke = {.draft = draft, .brush = brush, .written = NO_EXTENT};
    Extent points = extent_meet(brick_points(place), brush_extent(brush));
    stroke.brick = draft_brick(draft, (ChunkKey){0, {place[0], place[1], place[2]}});
    /* Smoothing reads a neighbour's material along its edge, which takes one more point. */
    if (!stroke.brick ||
        !draft_sample(draft, 0, extent_grow(points, 1, 1 + (brush->op == BRUSH_SMOOTH)),
                      &stroke.overlay))
        return false;
    overlay_apply(&stroke.overlay, draft->scratch->samples);
    stroke.current = stroke.brick->after ? stroke.brick->after : stroke.brick->before;

    double reach = brush_reach(brush);
    EXTENT_EACH (at, points) {
        double distance = shape_lattice_distance(&brush->shape, vec3(at[0], at[1], at[2]));
        if (distance < reach && !stroke_point(&stroke, at, distance))
            return false;
    }
    stroke.brick->changed = extent_join(stroke.brick->changed, stroke.written);
    *written = extent_join(*written, stroke.written);
    return true;
}

bool draft_apply_brush(Draft *draft, const Brush *brush)
{
    Extent written = NO_EXTENT;
    Extent places = bricks_holding(brush_extent(brush));
    EXTENT_EACH (place, places) {
        if (brush_meets_brick(brush, place) && !stroke_brick(draft, brush, place, &written))
            return false;
    }
    if (extent_is_empty(written))
        return true;
    BUFFER_PUSH(&draft->written, written);

    /* The copies are swapped in last, so each brick saw its neighbours as they were before. */
    places = bricks_holding(written);
    EXTENT_EACH (place, places) {
        DraftBrick *brick = draft_find(draft, (ChunkKey){0, {place[0], place[1], place[2]}});
        if (brick && brick->next) {
            free(brick->after);
            brick->after = brick->next;
            brick->next = NULL;
        }
    }
    return true;
}

/* Returns the material that fills a sample, or -1 for air. */
static int content_of(Sample sample, float natural_value, uint8_t natural_material)
{
    bool solid = sample.distance == UNEDITED ? natural_value < 0 : sample.distance < 0;
    return !solid ? -1 : sample.material == NATURAL ? natural_material : sample.material;
}

static void count_points(Draft *draft, const DraftBrick *brick, const Crossings *points)
{
    const Samples *samples = draft->scratch->samples;
    const int32_t *origin = samples->grid.origin;
    for (size_t i = 0; i < points->count; i++) {
        const uint8_t *at = points->edges[i].at;
        int point =
            brick_point((int32_t[]){origin[0] + at[0], origin[1] + at[1], origin[2] + at[2]});
        float value = samples->value[samples_index(samples, at[0], at[1], at[2])];
        int before = content_of(sample_in(brick->before, point), value, points->materials[i]);
        int after = content_of(sample_in(brick->after, point), value, points->materials[i]);
        if (before != after && before >= 0)
            draft->volume_change.removed[before]++;
        if (before != after && after >= 0)
            draft->volume_change.added[after]++;
    }
}

/* Counts one brick's volumes, and narrows its `changed` to the points that differ in the end. */
static void count_brick(Draft *draft, DraftBrick *brick)
{
    const Field *field = draft->base->field;
    Samples *samples = draft->scratch->samples;
    Extent written = brick->changed;
    field_sample_columns(field, grid_of_extent(0, extent_grow(written, 0, 1)), samples);
    field_fill(field, samples);

    Crossings *points = &draft->scratch->mesher->crossings;
    points->count = 0;
    brick->changed = NO_EXTENT;
    EXTENT_EACH (at, written) {
        int point = brick_point(at);
        if (same_sample(sample_in(brick->before, point), sample_in(brick->after, point)))
            continue;
        brick->changed = extent_join(brick->changed, extent_at(at));
        samples->fractions[points->count] = 0;
        points->edges[points->count++] = edge_from(&samples->grid, at);
    }
    field_materials(field, samples, points->edges, samples->fractions, points->count,
                    points->materials);
    count_points(draft, brick, points);
}

void draft_count_volumes(Draft *draft)
{
    for (DraftBrick *brick = draft->bricks; brick; brick = brick->link) {
        if (brick->after)
            count_brick(draft, brick);
        if (extent_is_empty(brick->changed)) {
            free(brick->after);
            brick->after = NULL;
        }
    }
}
