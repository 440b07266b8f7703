/* Brushes do what a player expects, on ground that was edited before too. */
#include "support/lattice.h"
#include "support/soup.h"
#include "support/world.h"

#define HILLS "[noise]\namplitude = 10\nwavelength = 70\n"

static Brush stroke_of(BrushOp op, Vec3 center, double radius, double amount)
{
    Brush brush = test_sphere(op, center, radius, MATERIAL_SNOW);
    brush.strength = brush.depth = amount;
    return brush;
}

static void repeat(TestWorld *world, Brush brush, size_t count)
{
    static Brush brushes[250];
    for (size_t i = 0; i < count; i++)
        brushes[i] = brush;
    test_edit(world, brushes, count);
}

static Vec3 ground_at(TestWorld *world, double x, double z)
{
    const double cell = world_cell_size(world->world);
    return vec3(x, test_ground(world, x * cell, z * cell) / cell, z);
}

/* Makes level ground at about this height, 44 cells across, in one of several ways. */
static void make_level_ground(TestWorld *world, int way, double height)
{
    const Vec3 half = vec3(22, 12, 22);
    Brush flatten = test_box(BRUSH_FLATTEN, vec3(0, 0, 0), vec3(22, 30, 22), 0);
    flatten.height = height;
    flatten.shape.blend = way % 2 * 3;
    if (way < 2) {
        test_brush(world, flatten);
        return;
    }
    const Brush dig = test_box(BRUSH_SUBTRACT, vec3(0, height + 12, 0), half, 0);
    const Brush fill = test_box(BRUSH_ADD, vec3(0, height - 12, 0), half, 0);
    test_edit(world, way % 2 ? (Brush[]){dig, fill} : (Brush[]){fill, dig}, 2);
    if (way >= 4) {
        Brush move = test_box(way % 2 ? BRUSH_GROW : BRUSH_ERODE, vec3(0, height, 0), half, 0);
        move.depth = 1.3;
        test_brush(world, move);
    }
}

TEST(level_ground_stays_level_under_smooth_however_it_was_made)
{
    Random random = random_seeded(11);
    for (int way = 0; way < 6; way++) {
        TestWorld *world = lattice_world(way);
        const double height = way == 1 ? 3 : random_between(&random, -6, 6);
        test_request(world, (EditRequest){(Brush[]){test_sphere(BRUSH_PAINT, vec3(12, 8, 0), 8, 0)},
                                          1, .rules.is_forced = true});
        make_level_ground(world, way, height);
        const double level = ground_at(world, 0, 0).y;
        assert_near(level, way < 4 ? height : height + (way % 2 ? 1.3 : -1.3), 0.01);
        for (int i = 0; i < 5; i++) {
            Brush smooth =
                stroke_of(BRUSH_SMOOTH, vec3_add(vec3(0, level, 0), random_in_cube(&random, 3)),
                          random_between(&random, 1, 5), random_between(&random, 0.3, 1));
            smooth.shape.blend = random_int(&random, 0, 1) * random_between(&random, 0, 2);
            repeat(world, smooth, 10);
        }
        for (int row = 0; row < 10; row++) {
            for (int i = 0; i < 10; i++)
                assert_near(ground_at(world, i * 2.1 - 10, row * 2.1 - 10).y, level, 0.004);
        }
        test_world_free(world);
    }
}

static void tilt(Brush *brush, double angle)
{
    brush->shape.axes[0] = vec3(cos(angle), sin(angle), 0);
    brush->shape.axes[1] = vec3(-sin(angle), cos(angle), 0);
    brush->shape.kind->finish(&brush->shape, &(Error){0});
}

TEST(a_built_ramp_is_flat_stays_put_under_smooth_and_moves_by_the_depth)
{
    for (int round = 0; round < 3; round++) {
        const double angle = 0.35 + 0.3 * round;
        TestWorld *world = test_world(EMPTY_WORLD);
        Brush ramp = test_box(BRUSH_ADD, vec3(0, 0, 0), vec3(25, 8, 20), 0);
        tilt(&ramp, angle);
        test_brush(world, ramp);
        const Vec3 top = vec3(0, 8 / cos(angle), 0);
        repeat(world, stroke_of(BRUSH_SMOOTH, top, 7, 1), 20);
        for (int i = 0; i < 22; i++) {
            const double x = 0.37 * i - 4;
            assert_near(ground_at(world, x, 0.5).y, top.y + x * tan(angle), 0.012);
        }
        repeat(world, stroke_of(BRUSH_ERODE, top, 12, 0.1), 30);
        assert_near((top.y - ground_at(world, 0, 0).y) * cos(angle), 3, 0.05);
        test_world_free(world);
    }
}

static double drop_of_bump(double radius, double strength, size_t count)
{
    TestWorld *world = test_world(PLANE_WORLD(0.4));
    test_brush(world, test_sphere(BRUSH_ADD, vec3(0, 0, 0), radius, 0));
    const double before = test_ground(world, 0, 0);
    repeat(world, stroke_of(BRUSH_SMOOTH, vec3(0, radius, 0), 5, strength), count);
    const double drop = before - test_ground(world, 0, 0);
    test_world_free(world);
    return drop;
}

TEST(weak_strokes_add_up_and_never_stall)
{
    assert_near(drop_of_bump(4, 0.02, 250) / drop_of_bump(4, 1, 5), 1, 0.12);
    assert_near(drop_of_bump(12, 0.05, 100) / drop_of_bump(12, 1, 5), 1, 0.12);
    assert_true(drop_of_bump(4, 1e-6, 40) > 0.005);
}

static double roughness(TestWorld *world)
{
    double sum = 0;
    for (int i = 0; i < 81; i++) {
        const int x = i % 9 - 4;
        const int z = i / 9 - 4;
        sum += fabs(4 * test_ground(world, x, z) - test_ground(world, x - 1, z) -
                    test_ground(world, x + 1, z) - test_ground(world, x, z - 1) -
                    test_ground(world, x, z + 1));
    }
    return sum / 81;
}

TEST(smoothing_rough_ground_goes_on_making_it_smoother)
{
    TestWorld *world = test_world(PLANE_WORLD(0.4));
    Random random = random_seeded(12);
    for (int i = 0; i < 30; i++) {
        const Vec3 place =
            vec3(random_between(&random, -6, 6), 0.4, random_between(&random, -6, 6));
        test_brush(world, test_sphere(i % 2 ? BRUSH_ADD : BRUSH_SUBTRACT, place, 1.6, 0));
    }
    double last = roughness(world);
    for (size_t count = 3; count < 100; count *= 5) {
        repeat(world, stroke_of(BRUSH_SMOOTH, vec3(0, 0, 0), 11, 1), count);
        const double now = roughness(world);
        EXPECT(now < last / 2, "%g after %g", now, last);
        last = now;
    }
    assert_near(test_ground(world, 0, 0), 0.4, 0.5);
    test_world_free(world);
}

TEST(refilled_ground_digs_and_builds_like_new)
{
    Random random = random_seeded(13);
    for (int round = 0; round < 8; round++) {
        const bool digs = round % 2;
        const BrushOp op = digs ? BRUSH_SUBTRACT : BRUSH_ADD;
        const char *config = digs ? PLANE_WORLD(100) : PLANE_WORLD(-100);
        TestWorld *worlds[] = {test_world("%s", config), test_world("%s", config)};
        test_brush(worlds[0], test_sphere(op, vec3(0, 0, 0), 10, 0));
        test_brush(worlds[0],
                   test_sphere(digs ? BRUSH_ADD : BRUSH_SUBTRACT, vec3(0, 0, 0), 10.5, 0));
        Brush brush = test_sphere(op, random_in_cube(&random, 6), 8, 0);
        brush.shape.blend = round < 4 ? 0 : random_between(&random, 0.5, 4);
        for (int i = 0; i < 2; i++)
            test_brush(worlds[i], brush);
        for (int octant = 0; octant < 8; octant++) {
            const ChunkKey key = {0, {-(octant & 1), -(octant >> 1 & 1), -(octant >> 2)}};
            assert_int_equal(test_item(worlds[0], key, 0)->digest,
                             test_item(worlds[1], key, 0)->digest);
        }
        test_world_free(worlds[0]);
        test_world_free(worlds[1]);
    }
}

TEST(erode_and_grow_move_a_ball_by_their_depth_and_grow_continues_its_material)
{
    TestWorld *world = test_world(EMPTY_WORLD);
    const Vec3 center = vec3(0.2, 0.3, -0.1);
    test_brush(world, test_sphere(BRUSH_ADD, center, 8, MATERIAL_SAND));
    const Volumes grown = test_brush(world, stroke_of(BRUSH_GROW, center, 16, 2));
    assert_near(grown.added[MATERIAL_SAND] / (4.18879 * (1000 - 512)), 1, 0.03);
    repeat(world, stroke_of(BRUSH_ERODE, center, 16, 0.05), 60);
    Random random = random_seeded(14);
    for (int i = 0; i < 50; i++) {
        const Vec3 way = vec3_normalize(random_in_cube(&random, 1));
        assert_near(test_trace(world, center, way, (Range){0, 20}, RAY_FIRST, 0).hit.t, 7, 0.2);
    }
    Brush hose = stroke_of(BRUSH_GROW, center, 16, 1);
    hose.grows_own_material = true;
    const Volumes hosed = test_brush(world, hose);
    assert_true(hosed.added[MATERIAL_SNOW] > 500 && hosed.added[MATERIAL_SAND] == 0);
    test_world_free(world);
}

/* The manual promises this radius. */
#define LEAST_RADIUS 0.9

TEST(the_least_brush_at_a_hit_always_paints_and_drills)
{
    TestWorld *world = test_world(HILLS);
    Random random = random_seeded(15);
    for (int i = 0; i < 12; i++) {
        const double x = 20 * i + random_between(&random, 0, 1);
        const double z = random_between(&random, 0, 99);
        const Vec3 start = ground_at(world, x, z);
        assert_true(
            test_brush(world, stroke_of(BRUSH_PAINT, start, LEAST_RADIUS, 0)).added[MATERIAL_SNOW]);
        for (int stroke = 0; stroke < 20; stroke++)
            test_brush(world, stroke_of(BRUSH_ERODE, ground_at(world, x, z), LEAST_RADIUS, 0.25));
        const double depth = start.y - ground_at(world, x, z).y;
        EXPECT(depth > 2.5, "the drill went %g deep", depth);
    }
    test_world_free(world);
}

TEST(restoring_with_a_brushs_own_shape_leaves_no_trace_and_no_brick)
{
    TestWorld *world = test_world(HILLS);
    const uint64_t untouched = test_digest(world);
    Random random = random_seeded(16);
    for (int round = 0; round < 24; round++) {
        Brush brush = test_random_brush(&random, ground_at(world, 0, 0), 3);
        brush.shape.blend = 0;
        test_brush(world, brush);
        brush.op = BRUSH_RESTORE;
        test_brush(world, brush);
        assert_int_equal(test_digest(world), untouched);
    }
    for (int lod = 0; lod <= MAX_LOD; lod++)
        assert_false(
            snapshot_has_edits(world->reader.snapshot, lod, extent_grow((Extent){0}, 99, 99)));
    test_world_free(world);
}

TEST(a_paste_turns_about_y_and_may_leave_its_air_out)
{
    Prefab prefab;
    REQUIRE(prefab_create(&prefab, (int64_t[]){3, 1, 2}, &(Error){0}));
    for (int i = 0; i < 6; i++) {
        prefab.distances[i] = i == 2 ? -2000 : 2000; /* at x = 2, z = 0 */
        prefab.materials[i] = MATERIAL_SAND;
    }
    const int32_t lands_at[4][3] = {{12, -9, 20}, {10, -9, 20}, {10, -9, 21}, {11, -9, 22}};
    for (int turns = 0; turns < 4; turns++) {
        TestWorld *world = test_world(PLANE_WORLD(0.5));
        Buffer data = {0};
        Brush brush = test_paste(world, &prefab, (int32_t[]){10, -9, 20}, &data);
        brush.paste.turns = turns;
        brush.paste.has_air = turns % 2;
        const Volumes volumes = test_brush(world, brush);
        Lattice *lattice = lattice_read(world);
        assert_int_equal(lattice_at(lattice, lands_at[turns])->content, MATERIAL_SAND);
        assert_int_equal(volumes.removed[MATERIAL_ROCK], turns % 2 ? 6 : 1);
        free(lattice);
        buffer_free(&data);
        test_world_free(world);
    }
    prefab_free(&prefab);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(level_ground_stays_level_under_smooth_however_it_was_made),
        cmocka_unit_test(a_built_ramp_is_flat_stays_put_under_smooth_and_moves_by_the_depth),
        cmocka_unit_test(weak_strokes_add_up_and_never_stall),
        cmocka_unit_test(smoothing_rough_ground_goes_on_making_it_smoother),
        cmocka_unit_test(refilled_ground_digs_and_builds_like_new),
        cmocka_unit_test(erode_and_grow_move_a_ball_by_their_depth_and_grow_continues_its_material),
        cmocka_unit_test(the_least_brush_at_a_hit_always_paints_and_drills),
        cmocka_unit_test(restoring_with_a_brushs_own_shape_leaves_no_trace_and_no_brick),
        cmocka_unit_test(a_paste_turns_about_y_and_may_leave_its_air_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
