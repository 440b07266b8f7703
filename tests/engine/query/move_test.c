/* Bodies among solids of known form, and then walkers on rough ground. */
#include "support/world.h"

#define FLOOR "[world]\nsource = plane\ncell_size = %g\n[plane]\nheight = 0.03\n"
#define BOX(name, center, half)                                                                    \
    "[shape." name "]\nkind = box\ncenter = " center "\nhalf_size = " half "\n"
#define TILTED(name, center, half) BOX(name, center, half) "rotation = %.9f 0 %.9f %.9f\n"
#define STANDING (0.03 + 0.9)

static MovingBody person(Vec3 position, Vec3 motion)
{
    return (MovingBody){position, motion, vec3(0, 1, 0), {0.4, 0.5}, 0.4, 50, .shape = -1};
}

static double radians(double degrees)
{
    return degrees * M_PI / 180;
}

/* Moves the body, and counts the ticks at which it is not grounded. */
static MoveResult walk(TestWorld *world, MovingBody *body, int ticks, int *airborne)
{
    MoveResult result = {0};
    for (int tick = 0; tick < ticks; tick++) {
        result = test_move(world, body, NULL);
        body->position = result.position;
        if (airborne)
            *airborne += !result.footing.is_walkable;
    }
    return result;
}

static MovingBody dropped(TestWorld *world, Vec3 from, Vec3 motion)
{
    const Traced down = test_sweep(world, from, vec3(0, -1, 0), 999, (Capsule){0.4, 0.5});
    return person(vec3(from.x, from.y - down.hit.t, from.z), motion);
}

/* It rises toward +x. */
static TestWorld *slope_of(double degrees)
{
    const double half = radians(degrees) / 2;
    return test_world(EMPTY_WORLD TILTED("slope", "0 0 0", "100 10 100"), 0.0, sin(half),
                      cos(half));
}

TEST(a_walkable_slope_is_walked_at_full_speed_each_way_and_never_slid_on)
{
    for (int degrees = 0; degrees <= 50; degrees += 10) {
        TestWorld *world = slope_of(degrees);
        for (int heading = 0; heading < 360; heading += 45) {
            const Vec3 level = vec3(cos(radians(heading)), 0, sin(radians(heading)));
            MovingBody body = dropped(world, vec3(0, 60, 0.3), vec3(0, -0.3, 0));
            body.max_slope = 51;
            walk(world, &body, 2, NULL);
            const Vec3 start = body.position;
            walk(world, &body, 20, NULL);
            assert_memory_equal(&body.position, &start, sizeof start);

            int airborne = 0;
            body.motion = vec3_scale(level, 0.25); /* with no gravity to hold it down */
            walk(world, &body, 40, &airborne);
            const Vec3 moved = vec3_sub(body.position, start);
            assert_int_equal(airborne, 0);
            assert_near(vec3_length(moved), 10, 0.1);
            assert_near(vec3_cross(level, moved).y, 0, 1e-6);
        }
        test_world_free(world);
    }
}

TEST(a_steep_slope_is_slid_down_and_never_climbed)
{
    for (int degrees = 53; degrees < 80; degrees += 12) {
        TestWorld *world = slope_of(degrees);
        for (int falls = 0; falls < 2; falls++) {
            const double gravity = 0.2 * falls;
            MovingBody body = dropped(world, vec3(0, 90, 0.3), vec3(0.3, -gravity, 0.1));
            const Vec3 start = body.position;
            const MoveResult result = walk(world, &body, 40, NULL);
            assert_true(!result.footing.is_walkable &&
                        body.position.y < start.y + 0.01 - 20 * gravity);
            assert_near(body.position.z - start.z, 4, 0.2);
            if (gravity > 0)
                assert_near(result.footing.normal.y, cos(radians(degrees)), 0.02);
        }
        test_world_free(world);
    }
}

static Shape shape_of(TestWorld *world, const char *kind, ShapeSpec spec)
{
    Shape shape;
    Error error;
    spec.kind = shape_kind_find(kind, strlen(kind), &error);
    spec.given = spec.kind->required;
    EXPECT(shape_make(&spec, world->config.world.field.cell_size, &shape, &(ShapeKey){0}, &error),
           "%s", error.message);
    return shape;
}

static Shape box_at(TestWorld *world, Vec3 center, Vec3 half)
{
    return shape_of(world, "box",
                    (ShapeSpec){.numbers = {[SHAPE_CENTER] = {center.x, center.y, center.z},
                                            [SHAPE_HALF_SIZE] = {half.x, half.y, half.z}}});
}

static MoveResult walk_among(TestWorld *world, MovingBody *body, int ticks, Shape *shapes,
                             size_t count)
{
    ShapeSet set = {.shapes = shapes, .count = count};
    MoveResult result = {0};
    REQUIRE(shape_set_index(&set));
    for (int tick = 0; tick < ticks; tick++) {
        result = test_move(world, body, &set);
        body->position = result.position;
    }
    shape_index_free(&set.index);
    return result;
}

TEST(a_step_is_climbed_up_to_its_limit_at_any_speed_and_angle)
{
    TestWorld *world = test_world(FLOOR, 1.0);
    const double speeds[] = {0.01, 0.1, 0.35, 3};
    const double limits[] = {0.2, 0.4, 0.7};
    for (size_t i = 0; i < COUNT_OF(speeds) * COUNT_OF(limits) * 4; i++) {
        const double speed = speeds[i / 4 % COUNT_OF(speeds)];
        const double limit = limits[i / 4 / COUNT_OF(speeds)];
        const double height = limit + (i & 1 ? 0.05 : -0.01);
        Shape ledge = box_at(world, vec3(51, 0.03, 0), vec3(50, height, 50));
        MovingBody body = person(vec3(0, STANDING, 0), vec3(speed, -0.1, i & 2 ? speed : 0));
        body.step = limit;
        const MoveResult result = walk_among(world, &body, (int)(3 / speed), &ledge, 1);
        EXPECT(result.footing.is_walkable && (body.position.x > 2.3) == (height < limit),
               "a ledge of %g at a speed of %g ends at x = %g", height, speed, body.position.x);
        assert_near(body.position.y, STANDING + (height < limit ? height : 0), 0.01);
    }
    test_world_free(world);
}

TEST(stairs_of_terrain_are_walked_up_and_down_with_no_tick_in_the_air)
{
    TestWorld *world = test_world(FLOOR BOX("a", "6 0 0", "5 0.33 5")
                                      BOX("b", "6.5 0 0", "5 0.63 5") BOX("c", "7 0 0", "5 0.93 5"),
                                  0.125);
    int airborne = 0;
    MovingBody body = person(vec3(0, STANDING, 0), vec3(0.1, -0.01, 0.02));
    walk(world, &body, 50, &airborne);
    assert_true(body.position.x > 4);
    assert_near(body.position.y, STANDING + 0.9, 0.02);
    body.motion.x = -0.1;
    walk(world, &body, 50, &airborne);
    assert_near(body.position.y, STANDING, 0.02);
    assert_int_equal(airborne, 0);
    test_world_free(world);
}

TEST(a_body_walks_off_a_cliff_and_falls_by_its_own_gravity)
{
    TestWorld *world = test_world(FLOOR, 1.0);
    Shape cliff = box_at(world, vec3(0, 0, 0), vec3(1, 1.53, 9));
    MovingBody body = person(vec3(0, STANDING + 1.5, 0), vec3(0.2, 0, 0));
    const MoveResult result = walk_among(world, &body, 20, &cliff, 1);
    assert_true(!result.footing.is_found && body.position.y > STANDING + 1);
    test_world_free(world);
}

TEST(a_ceiling_stops_a_jump_and_is_slid_under)
{
    TestWorld *world = test_world(FLOOR BOX("roof", "0 4.5 0", "30 2 30"), 1.0);
    MovingBody body = person(vec3(0, STANDING, 0), vec3(0.2, 0.3, 0));
    assert_false(walk(world, &body, 1, NULL).met_ceiling);
    const MoveResult result = walk(world, &body, 9, NULL);
    assert_true(result.met_ceiling && !result.footing.is_found);
    assert_near(body.position.y, 2.5 - 0.9, 0.01);
    assert_near(body.position.x, 2, 1e-6);
    test_world_free(world);
}

TEST(a_corner_holds_a_body_still_and_a_crease_is_walked_along)
{
    const double half = radians(25);
    TestWorld *world = test_world(FLOOR, 1.0);
    Shape walls[] = {box_at(world, vec3(3, 0, 0), vec3(1, 9, 9)),
                     box_at(world, vec3(0, 0, 3), vec3(9, 9, 1))};
    MovingBody body = person(vec3(0, STANDING, 0), vec3(0.2, -0.1, 0.1));
    const Vec3 rest = walk_among(world, &body, 30, walls, 2).position;
    assert_near(rest.x, 1.6, 0.01);
    assert_near(rest.z, 1.6, 0.01);
    assert_near(vec3_length(vec3_sub(walk_among(world, &body, 1, walls, 2).position, rest)), 0,
                1e-9);
    test_world_free(world);

    /* The sides of this trench lean at 50°, and meet along z. */
    world = test_world(PLANE_WORLD(20) TILTED("a", "0 10 0", "7 7 60") "op = subtract\n", 0.0,
                       sin(half * 0.9), cos(half * 0.9));
    body = person(vec3(0.7, 9, 0), vec3(0, -0.3, 0));
    body.capsule = (Capsule){2, 0};
    body.max_slope = 20;
    assert_true(walk(world, &body, 60, NULL).footing.is_walkable);
    body.motion = vec3(0.05, -0.3, 0.2);
    walk(world, &body, 50, NULL);
    assert_near(body.position.z, 10, 0.5);
    test_world_free(world);
}

TEST(no_speed_carries_a_body_through_a_thin_wall_or_a_floor)
{
    TestWorld *world = test_world(FLOOR BOX("wall", "300 0 0", "0.3 900 900"), 1.0);
    Shape pane = box_at(world, vec3(-200, 0, 0), vec3(0.001, 900, 900));
    for (int height = 3; height < 500; height *= 20) {
        MovingBody body = person(vec3(0, height, 0), vec3(5000, 0, 30));
        assert_near(walk(world, &body, 1, NULL).position.x, 299.3, 0.1);
        assert_near(body.position.z, 30, 0.01);
        body.motion = vec3(-5000, -5000, 0);
        assert_true(walk_among(world, &body, 1, &pane, 1).footing.is_walkable);
        assert_near(body.position.x, -199.6, 0.01);
        assert_near(body.position.y, STANDING, 0.01);
    }
    MovingBody flier = person(vec3(0, 50, 0), vec3(70, 30, -20));
    assert_near(vec3_length(vec3_sub(walk(world, &flier, 1, NULL).position, vec3(70, 80, -20))), 0,
                1e-9);
    test_world_free(world);
}

TEST(a_buried_body_takes_the_nearest_way_out_or_is_reported)
{
    TestWorld *world = test_world(FLOOR BOX("cliff", "20.5 0 0", "10 20 30"), 1.0);
    for (int i = 0; i <= 20; i++) {
        const double depth = 0.001 * pow(1.5, i); /* up to 3.3 */
        MovingBody body = person(vec3(0, STANDING - depth, 0), vec3(0, -0.1, 0));
        const MoveResult result = walk(world, &body, 1, NULL);
        assert_true(!result.is_stuck && result.footing.is_walkable);
        assert_near(vec3_length(vec3_sub(body.position, vec3(0, STANDING, 0))), 0, 0.01);
        body = person(vec3(10.1 + depth, 9, 0), vec3_splat(0));
        walk(world, &body, 1, NULL);
        assert_near(vec3_length(vec3_sub(body.position, vec3(10.1, 9, 0))), 0, 0.01);
    }
    MovingBody body = person(vec3(0, -9, 0), vec3(1, 1, 1));
    assert_true(walk(world, &body, 1, NULL).is_stuck && body.position.y == -9);
    test_world_free(world);
}

TEST(a_shape_never_presses_a_body_through_a_wall)
{
    TestWorld *world = test_world(FLOOR BOX("wall", "2 0 0", "0.3 30 30"), 1.0);
    MovingBody body = person(vec3(1, STANDING, 0), vec3(0, -0.1, 0));
    MoveResult result = {0};
    for (int tick = 0; tick < 34; tick++) {
        const double face = 0.05 * tick;
        Shape press = box_at(world, vec3(face - 9, 0, 0), vec3(9, 30, 30));
        result = walk_among(world, &body, 1, &press, 1);
        assert_true(body.position.x < 1.31 && (body.position.x > face + 0.39 || face > 0.85));
    }
    assert_true(result.is_stuck);
    test_world_free(world);
}

TEST(players_who_start_in_one_spot_come_apart)
{
    enum {
        PLAYERS = 6
    };
    TestWorld *world = test_world(FLOOR, 1.0);
    MovingBody bodies[PLAYERS];
    Shape shapes[PLAYERS];
    for (int i = 0; i < PLAYERS; i++) {
        bodies[i] = person(vec3(0, STANDING, 0), vec3(0, -0.2, 0));
        bodies[i].shape = i;
    }
    for (int tick = 0; tick < 30; tick++) {
        for (int i = 0; i < PLAYERS; i++) {
            const Vec3 at = bodies[i].position;
            shapes[i] = shape_of(world, "capsule",
                                 (ShapeSpec){.numbers = {[SHAPE_FROM] = {at.x, at.y - 0.5, at.z},
                                                         [SHAPE_TO] = {at.x, at.y + 0.5, at.z},
                                                         [SHAPE_RADIUS] = {0.4}}});
        }
        for (int i = 0; i < PLAYERS; i++)
            assert_false(walk_among(world, &bodies[i], 1, shapes, PLAYERS).is_stuck);
    }
    for (int i = 0; i < PLAYERS * PLAYERS; i++) {
        const Vec3 apart = vec3_sub(bodies[i / PLAYERS].position, bodies[i % PLAYERS].position);
        assert_true(i / PLAYERS == i % PLAYERS ||
                    (vec3_length(apart) > 0.79 && vec3_length(apart) < 5));
    }
    test_world_free(world);
}

TEST(a_body_walks_around_a_planet)
{
    TestWorld *world = test_world(EMPTY_WORLD SPHERE("0 0 0", 20));
    const Vec3 pole = vec3_normalize(vec3(0.1, 0.05, 1));
    MovingBody body =
        person(vec3_scale(vec3_normalize(vec3_cross(pole, vec3(1, 0, 0))), 20.9), pole);
    const Vec3 start = body.position;
    int airborne = 0;
    for (int tick = 0; tick < 657; tick++) {
        body.up = vec3_normalize(body.position);
        body.motion = vec3_step(vec3_scale(vec3_cross(pole, body.up), 0.2), body.up, -0.05);
        assert_true(vec3_dot(walk(world, &body, 1, &airborne).footing.normal, body.up) > 0.99);
    }
    assert_int_equal(airborne, 0);
    assert_true(vec3_length(vec3_sub(body.position, start)) < 0.5);
    test_world_free(world);
}

/* Whether nothing within half a metre ahead, or just beside the way, is higher than gentle ground
 * would be. */
static bool is_open_ahead(TestWorld *world, const MovingBody *body, Vec3 heading)
{
    const Capsule wider = {body->capsule.radius + 0.15, body->capsule.half_height};
    const Vec3 raised = vec3_step(body->position, body->up, 0.27);
    const Traced ahead = test_sweep(world, raised, heading, 0.5, wider);
    const Traced above = test_sweep(world, body->position, body->up, 0.3, body->capsule);
    return !ahead.has_hit && !ahead.inside && !above.has_hit;
}

typedef struct Tally {
    int ticks, open;
} Tally;

static void check_tick(TestWorld *world, const MovingBody *body, const MoveResult *before,
                       const MoveResult *after, Tally *tally)
{
    const Vec3 level = vec3(body->motion.x, 0, body->motion.z);
    const Vec3 moved = vec3_sub(after->position, body->position);
    const double speed = vec3_length(level);
    const double climb = after->footing.is_walkable ? body->step + 0.03 : 0;
    EXPECT(moved.y <= MAX(body->motion.y, 0) + speed + climb + 1e-3, "it rose by %g", moved.y);
    EXPECT(hypot(moved.x, moved.z) <= speed + fabs(body->motion.y) + 0.04, "it sped up");
    if (vec3_length(moved) > 0)
        assert_false(
            test_trace(world, body->position, moved, (Range){0, vec3_length(moved)}, RAY_FIRST, 0)
                .has_hit);
    if (after->footing.is_walkable)
        assert_true(after->footing.normal.y > cos(radians(50.5)));
    tally->ticks++;
    if (before->footing.normal.y > 0.9 && body->motion.y <= 0 && speed > 0 &&
        is_open_ahead(world, body, level)) {
        tally->open++;
        EXPECT(vec3_dot(moved, level) > 0.6 * speed * speed, "it stuck on open ground");
    }
}

/* A walker wanders, stands and jumps. With `digs`, brushes fall around it and on it. */
static void check_walker(TestWorld *world, Random *random, Vec3 around, bool digs, Tally *tally)
{
    const double cell_size = world->config.world.field.cell_size;
    Vec3 at = vec3_add(around, random_in_cube(random, 60));
    at.y = test_ground(world, at.x, at.z) + 2;
    MovingBody body = person(at, vec3_splat(0));
    MoveResult before = {.is_stuck = true};
    double fall = 0;
    for (int tick = 0; tick < 300; tick++) {
        if (tick % 25 == 0) {
            const double heading = random_between(random, 0, 2 * M_PI);
            const double speed = random_int(random, 0, 4) * 0.08;
            body.motion = vec3(speed * cos(heading), 0, speed * sin(heading));
        }
        if (digs && tick % 30 == 15) {
            test_brush(world, test_random_brush(random, vec3_divide(body.position, cell_size), 6));
            before.is_stuck = true;
        }
        const bool jumps = before.footing.is_walkable && random_int(random, 0, 50) == 0;
        fall = jumps ? -0.17 : (before.footing.is_walkable ? 0 : MIN(fall, 0.6)) + 0.011;
        body.motion.y = -fall;
        const MoveResult after = test_move(world, &body, NULL);
        EXPECT(!after.is_stuck || before.is_stuck, "it became stuck by itself");
        EXPECT(after.is_stuck ||
                   !test_sweep(world, after.position, body.up, 0, body.capsule).inside,
               "it ended in solid");
        if (!before.is_stuck)
            check_tick(world, &body, &before, &after, tally);
        before = after;
        body.position = after.position;
    }
}

static void check_walkers(TestWorld *world, Vec3 around, uint64_t salt)
{
    Random random = random_seeded(salt);
    Tally tally = {0};
    for (int walker = 0; walker < 16; walker++)
        check_walker(world, &random, around, walker >= 12, &tally);
    EXPECT(tally.open > tally.ticks / 50, "only %d of %d ticks were open", tally.open, tally.ticks);
    test_world_free(world);
}

TEST(no_walker_ends_in_solid_gains_energy_or_sticks_on_open_ground)
{
    enum {
        SIDE = 41
    };
    Random random = random_seeded(1);
    Buffer grid = {0};
    buffer_printf(&grid, "ncols %d\nnrows %d\nxllcorner 0\nyllcorner 0\ncellsize 6\n", SIDE, SIDE);
    for (int i = 0; i < SIDE * SIDE; i++)
        buffer_printf(&grid, "%.2f\n", random_between(&random, 0, i % 7 ? 2 : 9));
    const Path map = scratch_write("rough.asc", grid.data, grid.size);
    buffer_free(&grid);

    for (int is_far = 0; is_far < 2; is_far++) {
        const double x = is_far * 6e6;
        const int seed = random_int(&random, 1, 1000);
        check_walkers(test_world("[world]\nsource = noise\ncell_size = %g\n[noise]\nseed = %d\n",
                                 is_far ? 0.5 : 1, seed),
                      vec3(x, 0, -x), 2 + is_far);
        check_walkers(test_world("[world]\nsource = heightmap\n[heightmap]\nfile = %s\n"
                                 "origin = %.0f %.0f\n",
                                 map.text, x - 120, x - 120),
                      vec3(x, 0, x), 4 + is_far);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_walkable_slope_is_walked_at_full_speed_each_way_and_never_slid_on),
        cmocka_unit_test(a_steep_slope_is_slid_down_and_never_climbed),
        cmocka_unit_test(a_step_is_climbed_up_to_its_limit_at_any_speed_and_angle),
        cmocka_unit_test(stairs_of_terrain_are_walked_up_and_down_with_no_tick_in_the_air),
        cmocka_unit_test(a_body_walks_off_a_cliff_and_falls_by_its_own_gravity),
        cmocka_unit_test(a_ceiling_stops_a_jump_and_is_slid_under),
        cmocka_unit_test(a_corner_holds_a_body_still_and_a_crease_is_walked_along),
        cmocka_unit_test(no_speed_carries_a_body_through_a_thin_wall_or_a_floor),
        cmocka_unit_test(a_buried_body_takes_the_nearest_way_out_or_is_reported),
        cmocka_unit_test(a_shape_never_presses_a_body_through_a_wall),
        cmocka_unit_test(players_who_start_in_one_spot_come_apart),
        cmocka_unit_test(a_body_walks_around_a_planet),
        cmocka_unit_test(no_walker_ends_in_solid_gains_energy_or_sticks_on_open_ground),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
