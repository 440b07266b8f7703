#include "engine/query/copy.h"

bool copy_begin(Copy *copy, Extent points, Error *error)
{
    const Extent places = bricks_holding(points);
    int64_t size[3];
    copy->points = points;
    for (int axis = 0; axis < 3; axis++) {
        copy->place[axis] = places.min[axis];
        size[axis] = (int64_t)points.max[axis] - points.min[axis] + 1;
    }
    return prefab_create(&copy->prefab, size, error);
}

static void copy_points(Copy *copy, Extent points, Grid grid, Ground ground, Scratch *scratch)
{
    Samples *samples = scratch->samples;
    Overlay overlay;
    overlay_init(&overlay, grid);
    for (size_t i = 0; i < ground.brick_count; i++)
        overlay_add(&overlay, ground.bricks[i].version.place, ground.bricks[i].brick);
    field_sample_columns(ground.field, grid, samples);
    field_fill(ground.field, samples, COVER_ALL);
    overlay_apply(&overlay, samples);
    uint8_t materials[GRID_MAX_POINTS];
    overlay_materials(&overlay, ground.field, samples, points, &scratch->mesher->crossings,
                      materials);

    const int32_t *origin = copy->points.min;
    EXTENT_EACH (at, points) {
        const int32_t from = samples_index_of(samples, at);
        const size_t to = prefab_index(
            &copy->prefab, (int32_t[]){at[0] - origin[0], at[1] - origin[1], at[2] - origin[2]});
        copy->prefab.distances[to] = distance_encode(samples->value[from]);
        copy->prefab.materials[to] = samples->value[from] < 0 ? materials[from] : 0;
    }
}

/* Returns false after the last brick. */
static bool next_brick(Copy *copy)
{
    const Extent places = bricks_holding(copy->points);
    for (int axis = 0; axis < 3; axis++) {
        if (++copy->place[axis] <= places.max[axis])
            return true;
        copy->place[axis] = places.min[axis];
    }
    return false;
}

Outcome copy_continue(Copy *copy, const Reader *reader, int64_t deadline, Error *error)
{
    if (!reader->scratch)
        return OUTCOME_YIELDED;
    do {
        const Extent points = extent_meet(brick_points(copy->place), copy->points);
        /* overlay_materials() reads one point farther. */
        const Grid grid = grid_of_extent(0, extent_grow(points, 0, 1));
        const bool required =
            brickset_require(reader->bricks, reader->chunks->cache, reader->snapshot, grid);
        const Outcome outcome = reader_await_bricks(reader, required, error);
        if (outcome != OUTCOME_DONE)
            return outcome;
        copy_points(copy, points, grid, reader_ground(reader), reader->scratch);
        brickset_clear(reader->bricks);
        if (!next_brick(copy))
            return OUTCOME_DONE;
    } while (clock_now() < deadline);
    return OUTCOME_YIELDED;
}
