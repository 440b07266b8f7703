/* `hello` cannot wait for the store. So a place whose edits are not in memory counts as solid, and
 * the world holds on to the bricks of the one place that must be exact: the config's. */
#include "engine/spawn.h"

#include "engine/field/probe.h"
#include "engine/internal.h"
#include "engine/query/scene.h"

enum {
    CLEARANCE = 2,   /* cells of air under a position that had to move */
    BOX_TRIES = 256, /* places in a token's box */
    COLUMN_STEPS = 256,
};

static Sight scaled(Sight sight, double factor)
{
    sight.position = vec3_scale(sight.position, factor);
    sight.ground = vec3_scale(sight.ground, factor);
    sight.center = vec3_scale(sight.center, factor);
    sight.radius *= factor;
    return sight;
}

static Vec3 clamped(Vec3 point, Box box)
{
    return vec3_min(vec3_max(point, box.min), box.max);
}

static Extent points_around(const World *world, Vec3 metres)
{
    const Vec3 point = vec3_divide(metres, world_cell_size(world));
    return extent_around(box_grow((Box){point, point}, 1));
}

static bool require_bricks(World *world, const Snapshot *snapshot, Vec3 metres, BrickSet *bricks)
{
    return brickset_require(bricks, world->chunks.cache, snapshot,
                            grid_of_extent(0, points_around(world, metres)));
}

void spawn_load_bricks(World *world)
{
    if (!world->settings.spawn.has_position)
        return;
    const Snapshot *snapshot = timeline_latest(world->timeline);
    BrickCodec codec = {0};
    if (require_bricks(world, snapshot, world->settings.spawn.position, &world->spawn_bricks))
        brickset_load(&world->spawn_bricks, world->chunks.cache, &codec, world->store);
    codec_free(&codec);
    snapshot_release(snapshot);
}

static bool is_air(World *world, const Snapshot *snapshot, Vec3 metres)
{
    const Vec3 point = vec3_divide(metres, world_cell_size(world));
    if (vec3_largest(vec3_abs(point)) > WORLD_CELLS)
        return true;
    const Extent points = points_around(world, metres);
    if (!snapshot_has_edits(snapshot, 0, points))
        return !field_is_solid(snapshot->field, point);

    BrickSet bricks = {0};
    Buffer shapes = {0};
    field_gather(snapshot->field, extent_box(points), &shapes);
    const bool is_known =
        require_bricks(world, snapshot, metres, &bricks) && !bricks.missing && !shapes.failed;
    const Reader reader = {&world->chunks, snapshot, .bricks = &bricks};
    Scene scene = {.ground = reader_ground(&reader), .field_shapes = shape_list(&shapes)};
    const bool is_clear = is_known && !scene_sample(&scene, point).solid;
    brickset_clear(&bricks);
    buffer_free(&shapes);
    return is_clear;
}

Sight spawn_choose(const World *world, const Box *map)
{
    const WorldSettings *settings = world_settings(world);
    const SpawnSettings *given = &settings->spawn;
    const double cell = world_cell_size(world);
    const Box cells =
        map ? (Box){vec3_divide(map->min, cell), vec3_divide(map->max, cell)} : (Box){0};
    Sight sight = scaled(sight_find(settings->field, map ? &cells : NULL), cell);
    if (given->radius > 0)
        sight.radius = given->radius;
    if (given->has_position) {
        const Vec3 ahead = vec3_sub(sight.ground, given->position);
        if (hypot(ahead.x, ahead.z) > cell && vec3_length(ahead) < sight.radius / 2)
            sight.look = vec3_normalize(ahead);
        sight.position = given->position;
    }
    if (given->has_look)
        sight.look = vec3_normalize(given->look);
    return sight;
}

/* Returns a place in the box from which some of its ground shows. */
static Vec3 enter_box(const World *world, const Sight *sight, Box box)
{
    const double cell = world_cell_size(world);
    const Vec3 size = vec3_sub(box.max, box.min);
    const double distance = MIN(MIN(size.x, size.z), sight->radius) / 3;
    const Box world_box = box_grow((Box){0}, WORLD_CELLS * cell);
    Vec3 target = clamped(clamped(sight->ground, box), world_box);
    if (distance < sight->radius / 3)
        target = clamped(box_center(box), world_box);

    Probe probe = {world_settings(world)->field, COLUMN_STEPS};
    Vec3 top = vec3_divide(target, cell);
    if (probe_line(&probe, vec3(top.x, CLAMP(box.max.y / cell, -WORLD_CELLS, WORLD_CELLS), top.z),
                   vec3(top.x, -WORLD_CELLS, top.z), 1, &top))
        target = vec3_scale(top, cell);
    target.y += CLEARANCE * cell;
    return clamped(vec3_step(target, sight->look, -distance), box);
}

/* Tries ever greater heights, and then places spread evenly through the box. */
static Vec3 find_air(World *world, const Snapshot *snapshot, const Sight *sight, const Box *box)
{
    const Vec3 start = sight->position;
    const Vec3 up = sight_up(sight, start);
    const double clearance = CLEARANCE * world_cell_size(world);
    if (is_air(world, snapshot, start))
        return start;
    for (int lift = 2; lift < WORLD_CELLS; lift += lift / 2) {
        Vec3 point = vec3_step(start, up, lift * clearance);
        point = box ? clamped(point, *box) : point;
        if (is_air(world, snapshot, point) &&
            is_air(world, snapshot, vec3_step(point, up, -clearance)))
            return point;
    }
    /* These are the powers of the root of x⁴ = x + 1, whose multiples never bunch. */
    const Vec3 stride = vec3(0.8191725134, 0.6710436067, 0.5497004779);
    for (int i = 1; box && i <= BOX_TRIES; i++) {
        Vec3 point;
        for (int axis = 0; axis < 3; axis++) {
            const double part = fmod(i * stride.at[axis], 1);
            point.at[axis] = box->max.at[axis] * (1 - part) + box->min.at[axis] * part;
        }
        if (is_air(world, snapshot, point))
            return point;
    }
    return start;
}

Sight spawn_place(World *world, Sight sight, const Box *box, double max_radius)
{
    sight.radius = MIN(sight.radius, max_radius);
    const Vec3 ahead = vec3_sub(sight.ground, sight.position);
    if (!world->settings.spawn.has_position && vec3_length(ahead) > sight.radius / 2) {
        const Vec3 above =
            vec3_step(sight.ground, sight_up(&sight, sight.ground), sight.radius / 16);
        sight.position = vec3_step(above, sight.look, -sight.radius / 4);
    }
    if (box && box_distance(*box, (Box){sight.position, sight.position}) > 0)
        sight.position = enter_box(world, &sight, *box);

    const Snapshot *snapshot = timeline_latest(world->timeline);
    sight.position = find_air(world, snapshot, &sight, box);
    if (world->settings.spawn.has_position) {
        BrickSet latest = {0};
        require_bricks(world, snapshot, world->settings.spawn.position, &latest);
        brickset_clear(&world->spawn_bricks);
        world->spawn_bricks = latest;
    }
    snapshot_release(snapshot);
    return sight;
}
