#include "engine/view/buildings.h"

#include <stdlib.h>

enum {
    PARTS_PER_CHUNK = 32 /* any more are joined to the last, to bound the work */
};

/* A chunk's samples, as one bit for each x in rows indexed by y and z. */
typedef struct Rows {
    uint64_t solid[CHUNK_CELLS + 1][CHUNK_CELLS + 1];
    uint64_t built[CHUNK_CELLS + 1][CHUNK_CELLS + 1];
} Rows;

static Building building_in(Extent bounds)
{
    Building building = {.bounds = bounds};
    for (int i = 0; i < THIN_LEVELS; i++)
        building.missed[i].bounds = NO_EXTENT;
    return building;
}

static bool touch(Extent a, Extent b)
{
    return extent_overlaps(extent_grow(a, 1, 1), b);
}

static void absorb(Building *building, const Building *other)
{
    building->bounds = extent_join(building->bounds, other->bounds);
    building->runs += other->runs;
    for (int i = 0; i < THIN_LEVELS; i++) {
        MissedRuns *missed = &building->missed[i];
        missed->bounds = extent_join(missed->bounds, other->missed[i].bounds);
        missed->count += other->missed[i].count;
    }
}

static int by_least_x(const void *a, const void *b)
{
    return ((const Building *)a)->bounds.min[0] - ((const Building *)b)->bounds.min[0];
}

void buildings_join(Buffer *buildings)
{
    Building *all = BUFFER_ITEMS(buildings, Building);
    size_t count = BUFFER_COUNT(buildings, Building);
    if (count > 1)
        qsort(all, count, sizeof *all, by_least_x);
    /* A building that has grown may touch one that it did not before. */
    for (size_t before = 0; count != before;) {
        before = count;
        count = 0;
        for (size_t i = 0; i < before; i++) {
            if (extent_is_empty(all[i].bounds))
                continue;
            for (size_t j = i + 1; j < before && all[j].bounds.min[0] <= all[i].bounds.max[0] + 1;
                 j++) {
                if (!extent_is_empty(all[j].bounds) && touch(all[i].bounds, all[j].bounds)) {
                    absorb(&all[i], &all[j]);
                    all[j].bounds.max[0] = INT32_MIN; /* empty, and still in order */
                }
            }
            all[count++] = all[i];
        }
    }
    buildings->size = count * sizeof *all;
}

/* Returns the bounds of the solid samples that the bricks store among these points. */
static Extent stored_solid(Ground ground, Extent points)
{
    Extent bounds = NO_EXTENT;
    for (size_t i = 0; i < ground.brick_count; i++) {
        const FineBrick *brick = ground.bricks[i].brick;
        Extent rows = extent_meet(brick_points(ground.bricks[i].version.place.at), points);
        if (extent_is_empty(rows))
            continue;
        const int length = rows.max[0] - rows.min[0] + 1;
        rows.max[0] = rows.min[0];
        EXTENT_EACH (at, rows) {
            const int16_t *distances = &brick->distances[brick_point(at)];
            int count = 0;
            for (int x = 0; x < length; x++)
                count += distances[x] < 0 && distances[x] != UNEDITED;
            const Extent row = {{at[0], at[1], at[2]}, {at[0] + length - 1, at[1], at[2]}};
            bounds = count > 0 ? extent_join(bounds, row) : bounds;
        }
    }
    return bounds;
}

/* Sets the rows from some of a chunk's points, and returns whether any of those is built. */
static bool sample_rows(Samples *samples, Ground ground, Grid chunk, Extent points, Rows *rows)
{
    Overlay overlay;
    overlay_init(&overlay, grid_of_extent(0, points));
    for (size_t i = 0; i < ground.brick_count; i++)
        overlay_add(&overlay, ground.bricks[i].version.place, ground.bricks[i].brick);
    if (field_sample_columns(ground.field, overlay.grid, samples) == FILL_SOLID)
        return false;
    field_fill(ground.field, samples, COVER_ALL);
    overlay_apply(&overlay, samples);

    uint64_t any = 0;
    points.max[0] = points.min[0];
    EXTENT_EACH (at, points) {
        const int32_t first = samples_index_of(samples, at);
        uint64_t solid = 0;
        uint64_t natural = 0;
        for (int x = 0; x < overlay.grid.size[0]; x++) {
            solid |= (uint64_t)(samples->value[first + x] < 0) << x;
            natural |= (uint64_t)(samples->shaped[first + x] < 0) << x;
        }
        const int x = at[0] - chunk.origin[0];
        const int y = at[1] - chunk.origin[1];
        const int z = at[2] - chunk.origin[2];
        rows->solid[y][z] = solid << x;
        rows->built[y][z] = (solid & ~natural) << x;
        any |= rows->built[y][z];
    }
    return any != 0;
}

static void add_to_parts(Buffer *parts, Extent bounds)
{
    Building *all = BUFFER_ITEMS(parts, Building);
    const size_t count = BUFFER_COUNT(parts, Building);
    for (size_t i = 0; i < count; i++) {
        if (touch(all[i].bounds, bounds) || i == PARTS_PER_CHUNK - 1) {
            all[i].bounds = extent_join(all[i].bounds, bounds);
            return;
        }
    }
    const Building part = building_in(bounds);
    BUFFER_PUSH(parts, part);
}

/* The parts' bounds count from the chunk's low corner. */
static void find_parts(const Rows *rows, Buffer *parts)
{
    for (int y = 0; y <= CHUNK_CELLS; y++) {
        for (int z = 0; z <= CHUNK_CELLS; z++) {
            for (uint64_t row = rows->built[y][z]; row;) {
                const int first = __builtin_ctzll(row);
                const int end = first + __builtin_ctzll(~(row >> first));
                add_to_parts(parts, (Extent){{first, y, z}, {end - 1, y, z}});
                row = row >> end << end;
            }
        }
    }
    buildings_join(parts);
}

static void count_run(Building *part, Extent run, int axis)
{
    part->runs++;
    /* A run that reaches a face of the chunk is cut by that face, at every level measured. */
    for (int lod = 1; lod <= THIN_LEVELS; lod++) {
        MissedRuns *missed = &part->missed[lod - 1];
        if ((run.min[axis] - 1) >> lod == run.max[axis] >> lod) {
            missed->bounds = extent_join(missed->bounds, run);
            missed->count++;
        }
    }
}

/* Counts the runs that hold some of the part, on the line through a point. */
static void count_runs_on_line(const Rows *rows, Building *part, const int32_t through[3], int axis)
{
    int32_t at[3] = {through[0], through[1], through[2]};
    Extent run = NO_EXTENT;
    bool is_built = false;
    for (at[axis] = 0; at[axis] <= CHUNK_CELLS + 1; at[axis]++) {
        if (at[axis] <= CHUNK_CELLS && rows->solid[at[1]][at[2]] >> at[0] & 1) {
            run = extent_join(run, extent_at(at));
            is_built |= rows->built[at[1]][at[2]] >> at[0] & 1 && extent_holds(part->bounds, at);
            continue;
        }
        if (is_built)
            count_run(part, run, axis);
        run = NO_EXTENT;
        is_built = false;
    }
}

static void count_runs(const Rows *rows, Building *part)
{
    /* The lines on the chunk's high faces are counted by its neighbours. */
    const Extent own = extent_grow((Extent){0}, 0, CHUNK_CELLS - 1);
    for (int axis = 0; axis < 3; axis++) {
        Extent lines = extent_meet(part->bounds, own);
        lines.min[axis] = lines.max[axis] = 0;
        EXTENT_EACH (at, lines)
            count_runs_on_line(rows, part, at, axis);
    }
}

static void translate(Extent *extent, const int32_t by[3])
{
    if (extent_is_empty(*extent))
        return;
    for (int axis = 0; axis < 3; axis++) {
        extent->min[axis] += by[axis];
        extent->max[axis] += by[axis];
    }
}

void buildings_find(Scratch *scratch, Ground ground, ChunkKey key, Buffer *buildings)
{
    /* Most edits are digs, and a few samples around them show that nothing is built. */
    const Grid chunk = grid_of_chunk(key);
    const Extent stored = stored_solid(ground, grid_extent(chunk));
    Rows rows;
    if (extent_is_empty(stored) || !sample_rows(scratch->samples, ground, chunk, stored, &rows) ||
        !sample_rows(scratch->samples, ground, chunk, grid_extent(chunk), &rows))
        return;

    Buffer parts = {0};
    find_parts(&rows, &parts);
    for (size_t i = 0; i < BUFFER_COUNT(&parts, Building); i++) {
        Building *part = &BUFFER_ITEMS(&parts, Building)[i];
        count_runs(&rows, part);
        translate(&part->bounds, chunk.origin);
        for (int level = 0; level < THIN_LEVELS; level++)
            translate(&part->missed[level].bounds, chunk.origin);
        BUFFER_PUSH(buildings, *part);
    }
    buildings->failed |= parts.failed;
    buffer_free(&parts);
}

/* The surface lies up to a cell beyond the samples at each end. */
static int32_t side_of(const Building *building, int axis)
{
    return building->bounds.max[axis] - building->bounds.min[axis] + 2;
}

int32_t building_width(const Building *building)
{
    return MAX(side_of(building, 0), MAX(side_of(building, 1), side_of(building, 2)));
}

int building_outline_lod(const Building *building)
{
    int lod = 1;
    while (2 << lod <= building_width(building))
        lod++;
    return lod;
}

/* Every level misses a few runs at the rim of anything round: less than the area of one of its
 * cells in all. A hole is more than that, unless the building is so small that it is mostly rim. */
static bool has_holes(const Building *building, int lod)
{
    const int64_t missed = building->missed[lod - 1].count;
    return 2 * missed >= 3 << 2 * lod || 4 * missed >= building->runs;
}

Extent building_lost_at(const Building *building, int lod)
{
    const int32_t narrowest =
        MIN(side_of(building, 0), MIN(side_of(building, 1), side_of(building, 2)));
    const bool is_thick_wall =
        lod > THIN_LEVELS && narrowest >= CHUNK_CELLS && narrowest < 1 << lod;
    if (lod >= building_outline_lod(building) || is_thick_wall)
        return building->bounds;
    Extent lost = NO_EXTENT;
    for (int finer = 1; finer <= MIN(lod, THIN_LEVELS); finer++) {
        if (has_holes(building, finer))
            lost = extent_join(lost, building->missed[finer - 1].bounds);
    }
    return lost;
}
