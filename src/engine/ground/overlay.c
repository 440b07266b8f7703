#include "engine/ground/overlay.h"

#include <string.h>

#include "engine/ground/contour.h"

void overlay_init(Overlay *overlay, Grid grid)
{
    *overlay = (Overlay){.grid = grid, .places = bricks_holding(grid_extent(grid))};
}

static const Brick *const *slot_of(const Overlay *overlay, const int32_t place[3])
{
    const int32_t *first = overlay->places.min;
    return &overlay->bricks[place[1] - first[1]][place[2] - first[2]][place[0] - first[0]];
}

void overlay_add(Overlay *overlay, ChunkKey place, const Brick *brick)
{
    if (brick && place.lod == overlay->grid.lod && extent_holds(overlay->places, place.at)) {
        *(const Brick **)slot_of(overlay, place.at) = brick;
        overlay->brick_count++;
    }
}

/* Returns the brick that holds a grid point, if any, and sets `point` to the index within it. */
static inline const Brick *brick_at(const Overlay *overlay, const uint8_t at[3], int *point)
{
    const int32_t *origin = overlay->grid.origin;
    const int32_t lattice[3] = {origin[0] + at[0], origin[1] + at[1], origin[2] + at[2]};
    *point = brick_point(lattice);
    return *slot_of(overlay, bricks_holding(extent_at(lattice)).min);
}

static inline void apply_fine(const FineBrick *brick, int first, int count, float *restrict values)
{
    const int16_t *restrict distances = brick->distances + first;
    for (int i = 0; i < count; i++)
        values[i] = distances[i] == UNEDITED ? values[i] : distance_decode(distances[i]);
}

static inline void apply_coarse(const CoarseBrick *brick, int first, int count, float *values)
{
    uint64_t flipped = brick->flipped[first / 64] >> first % 64 & ((1U << count) - 1);
    for (; flipped; flipped &= flipped - 1) {
        float *value = &values[__builtin_ctzll(flipped)];
        *value = *value < 0 ? 1 : -1;
    }
}

static void apply_brick(const Overlay *overlay, const int32_t place[3], Samples *samples)
{
    const Brick *brick = *slot_of(overlay, place);
    Extent rows = extent_meet(brick_points(place), grid_extent(overlay->grid));
    int count = rows.max[0] - rows.min[0] + 1;
    rows.max[0] = rows.min[0];
    EXTENT_EACH (at, rows) {
        float *values = samples->value + samples_index_of(samples, at);
        if (overlay->grid.lod == 0)
            apply_fine(brick, brick_point(at), count, values);
        else
            apply_coarse(brick, brick_point(at), count, values);
    }
}

void overlay_apply(const Overlay *overlay, Samples *samples)
{
    if (overlay->brick_count == 0)
        return;
    samples_fork(samples, &samples->value, STAGE_EDITED);
    EXTENT_EACH (place, overlay->places) {
        if (*slot_of(overlay, place))
            apply_brick(overlay, place, samples);
    }
}

uint8_t overlay_material(const Overlay *overlay, const uint8_t at[3])
{
    int point;
    const FineBrick *brick = brick_at(overlay, at, &point);
    return brick ? brick->materials[point] : NATURAL;
}

void overlay_materials(const Overlay *overlay, const Field *field, Samples *samples, Extent points,
                       Crossings *list, uint8_t *materials)
{
    list->count = 0;
    EXTENT_EACH (at, points) {
        const int32_t index = samples_index_of(samples, at);
        if (samples->value[index] >= 0)
            continue;
        const Edge edge = grid_edge_at(&samples->grid, at);
        materials[index] = overlay_material(overlay, edge.at);
        if (materials[index] == NATURAL) {
            samples->fractions[list->count] = 0;
            list->edges[list->count++] = edge;
        }
    }
    field_materials(field, samples, list->edges, samples->fractions, list->count, list->materials);
    for (size_t i = 0; i < list->count; i++) {
        const uint8_t *at = list->edges[i].at;
        materials[samples_index(samples, at[0], at[1], at[2])] = list->materials[i];
    }
}

static const EdgeRecord *record_of(const Overlay *overlay, Edge edge)
{
    int point;
    const CoarseBrick *brick = brick_at(overlay, edge.at, &point);
    return brick ? coarse_find_record(brick, point * 3 + edge.axis) : NULL;
}

bool overlay_decides(const Overlay *overlay, Edge edge)
{
    if (overlay->grid.lod > 0)
        return record_of(overlay, edge) != NULL;
    for (int end = 0; end < 2; end++, edge.at[edge.axis]++) {
        int point;
        const FineBrick *brick = brick_at(overlay, edge.at, &point);
        if (brick && (brick->distances[point] != UNEDITED || brick->materials[point] != NATURAL))
            return true;
    }
    return false;
}

/* A crossing shows the material of its solid end. */
static void paint_crossings(const Overlay *overlay, const Samples *samples, Crossings *crossings)
{
    for (size_t i = 0; i < crossings->count; i++) {
        Edge edge = crossings->edges[i];
        float start = samples->value[samples_index(samples, edge.at[0], edge.at[1], edge.at[2])];
        edge.at[edge.axis] += start >= 0;
        uint8_t material = overlay_material(overlay, edge.at);
        if (material != NATURAL)
            crossings->materials[i] = material;
    }
}

static void replace_crossings(const Overlay *overlay, Crossings *crossings)
{
    for (size_t i = 0; i < crossings->count; i++) {
        const EdgeRecord *record = record_of(overlay, crossings->edges[i]);
        if (record) {
            crossings->steps[i] = record->step;
            memcpy(&crossings->normals[2 * i], record->normal, sizeof record->normal);
            crossings->materials[i] = record->material;
        }
    }
}

void overlay_place_crossings(const Overlay *overlay, const Field *field, Samples *samples,
                             Mesher *mesher)
{
    if (overlay->grid.lod > 0)
        samples->value = samples->shaped;
    contour_place_crossings(mesher->simd, field, samples, &mesher->crossings);
    if (overlay->brick_count > 0 && overlay->grid.lod == 0)
        paint_crossings(overlay, samples, &mesher->crossings);
    else if (overlay->brick_count > 0)
        replace_crossings(overlay, &mesher->crossings);
}
