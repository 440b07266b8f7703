/* The editing half of world.h. */
#include "support/world.h"
#include "wire/value.h"

static Brush brush_of(BrushOp op, const char *kind, ShapeSpec spec, Vec3 center)
{
    Error error;
    Brush brush = {.op = op, .strength = 1, .height = center.y};
    spec.kind = shape_kind_find(kind, strlen(kind), &error);
    REQUIRE(spec.kind);
    spec.given = spec.kind->required | spec.kind->optional;
    memcpy(spec.numbers[SHAPE_CENTER], center.at, sizeof center);
    EXPECT(shape_make(&spec, 1, &brush.shape, &(ShapeKey){0}, &error), "%s", error.message);
    return brush;
}

Brush test_sphere(BrushOp op, Vec3 center, double radius, uint8_t material)
{
    return brush_of(op, "sphere",
                    (ShapeSpec){.material = material, .numbers[SHAPE_RADIUS] = {radius}}, center);
}

Brush test_box(BrushOp op, Vec3 center, Vec3 half_size, uint8_t material)
{
    ShapeSpec spec = SHAPE_DEFAULTS;
    spec.material = material;
    memcpy(spec.numbers[SHAPE_HALF_SIZE], half_size.at, sizeof half_size);
    return brush_of(op, "box", spec, center);
}

Brush test_random_brush(Random *random, Vec3 center, double spread)
{
    ShapeSpec spec = {.material = (uint8_t)random_int(random, MATERIAL_ROCK, MATERIAL_SNOW)};
    center = vec3_add(center, random_in_cube(random, spread));
    for (int axis = 0; axis < 3; axis++) {
        double reach = random_between(random, -5, 5);
        spec.numbers[SHAPE_FROM][axis] = center.at[axis] - reach;
        spec.numbers[SHAPE_TO][axis] = center.at[axis] + reach;
        spec.numbers[SHAPE_HALF_SIZE][axis] = random_between(random, 0.4, 5);
        spec.numbers[SHAPE_ROTATION][axis] = random_between(random, -1, 1);
    }
    spec.numbers[SHAPE_RADIUS][0] = random_between(random, 0.4, 6);
    spec.numbers[SHAPE_BLEND][0] =
        random_int(random, 0, 1) * random_between(random, 0, MAX_BRUSH_BLEND);
    const char *kind = shape_kinds[random_int(random, 0, 3)]->name;
    return brush_of((BrushOp)random_int(random, BRUSH_ADD, BRUSH_FLATTEN), kind, spec, center);
}

static size_t collected;

void test_count_edit(Edit *edit)
{
    (void)edit;
    collected++;
}

void test_start_edit(TestWorld *world, Edit *edit)
{
    edit->ended = test_count_edit;
    world_edit(world->world, &world->account, edit);
}

void test_collect(TestWorld *world, size_t count)
{
    for (collected = 0; collected < count;) {
        sem_wait(&world->work_ended);
        world_dispatch(world->world);
    }
    test_read(world, timeline_latest(world->world->timeline));
}

void test_submit(TestWorld *world, Edit *edit)
{
    test_start_edit(world, edit);
    test_collect(world, 1);
}

static void read_volumes(const TestWorld *world, const Value *map, int64_t samples[MATERIAL_COUNT])
{
    for (int id = 0; id < MATERIAL_COUNT; id++) {
        const char *name = world->config.world.definition.materials.by_id[id].name;
        double volume = 0;
        if (value_number(value_get(map, name), &volume))
            assert_true(volume > 0);
        samples[id] = llround(volume / pow(world_cell_size(world->world), 3));
    }
}

Volumes test_volumes(const TestWorld *world, Edit *edit)
{
    EXPECT(edit->error.code == ERROR_NONE, "%s", edit->error.message);
    const Bytes coded = edit_reply_volumes(edit);
    Volumes volumes = {0};
    msgpack_unpacked part;
    msgpack_unpacked_init(&part);
    size_t offset = 0;
    for (int i = 0; i < 4; i++) {
        REQUIRE(msgpack_unpack_next(&part, coded.data, coded.size, &offset) > 0);
        if (i % 2)
            read_volumes(world, &part.data, i == 1 ? volumes.removed : volumes.added);
    }
    msgpack_unpacked_destroy(&part);
    edit_free(edit);
    return volumes;
}

Volumes test_edit(TestWorld *world, const Brush *brushes, size_t count)
{
    Edit edit = {.request = {brushes, count, .reversal = NULL}};
    test_submit(world, &edit);
    return test_volumes(world, &edit);
}
