#include "support/player.h"

typedef struct Hut {
    Vec3 center;
    double half_width; /* its half height is the same */
    double wall;
} Hut;

static Brush hut_brush(Hut hut, BrushOp op, double inset)
{
    return test_box(op, hut.center, vec3_splat(hut.half_width - inset), MATERIAL_SAND);
}

static void build(TestWorld *world, Hut hut)
{
    const Brush brushes[] = {hut_brush(hut, BRUSH_ADD, 0),
                             hut_brush(hut, BRUSH_SUBTRACT, hut.wall)};
    test_edit(world, brushes, COUNT_OF(brushes));
}

static Hut hut_at(TestWorld *world, double x, double z, double half_width, double wall)
{
    return (Hut){vec3(x, test_ground(world, x, z) + half_width - 0.25, z), half_width, wall};
}

/* Whether the roof and the four walls are there, each at the level that the player holds it. */
static bool is_closed(const Player *player, Hut hut)
{
    const Vec3 ways[] = {{{1, 0, 0}}, {{-1, 0, 0}}, {{0, 1, 0}}, {{0, 0, 1}}, {{0, 0, -1}}};
    bool closed = true;
    for (size_t i = 0; closed && i < COUNT_OF(ways); i++) {
        const Vec3 wall = vec3_add(hut.center, vec3_scale(ways[i], hut.half_width - hut.wall / 2));
        const int lod = player_lod_at(player, wall);
        const Range span = {0, hut.half_width + 1};
        closed = lod >= 0 &&
                 test_trace(player->world, hut.center, ways[i], span, RAY_FIRST, lod).has_hit;
    }
    return closed;
}

static size_t detail_count(const Player *player)
{
    return BUFFER_COUNT(&player->survey.details.keys, ChunkKey);
}

TEST(any_hut_keeps_its_walls_out_to_fifty_times_its_width)
{
    Random random = random_seeded(1);
    for (int round = 0; round < 12; round++) {
        TestWorld *world = round % 2 ? test_world(HILLS) : test_world(PLANE_WORLD(0.5));
        /* Some huts lie across the corner where chunks of every level meet. */
        const Vec3 site = random_in_cube(&random, round % 3 ? 500 : 3);
        const double half_width = random_between(&random, 4, 16);
        const Hut hut = hut_at(world, site.x, site.z, half_width,
                               random_between(&random, 1.05, half_width / 3));
        const double angle = random_between(&random, 0, 2 * M_PI);
        const Vec3 offset = vec3_scale(vec3(cos(angle), 0, sin(angle)), 100 * half_width);
        Player player = player_in(world, vec3_add(hut.center, offset), 110 * half_width, 16);
        player.budget.chunks = round % 4 ? UNLIMITED : 10;
        build(world, hut);
        /* After a restart, the bricks must be read from the store. */
        if (round % 3 == 1)
            REQUIRE(test_world_reopen(world, &(Error){0}));
        player_settle(&player);
        EXPECT(is_closed(&player, hut), "the hut of round %d is open", round);
        assert_in_range(detail_count(&player), 1, 100);
        player_free(&player);
        test_world_free(world);
    }
}

TEST(a_thick_wall_gets_only_the_level_that_it_needs)
{
    TestWorld *world = test_world(PLANE_WORLD(0.5));
    test_brush(world, test_box(BRUSH_ADD, vec3(6, 5, 3), vec3(1.5, 5, 15), MATERIAL_SAND));
    Player player = player_in(world, vec3(1500, 2, 0), 1600, 32);
    player_settle(&player);
    assert_int_equal(player_lod_at(&player, vec3(6, 5, 3)), 1);
    player_free(&player);
    test_world_free(world);
}

TEST(details_come_with_a_building_and_go_with_it)
{
    TestWorld *world = test_world(PLANE_WORLD(0.5));
    const Hut hut = hut_at(world, 5, 7, 4, 1.1);
    Player player = player_in(world, vec3(-300, 2, -250), 1000, 16);
    player_settle(&player);
    const size_t plain_bytes = plan_bytes(player.plan);
    const int plain_lod = player_lod_at(&player, hut.center);

    player_edit(&player, hut_brush(hut, BRUSH_ADD, 0));
    player_settle(&player);
    assert_in_range(player_lod_at(&player, hut.center), 1, plain_lod - 1);
    player_edit(&player, hut_brush(hut, BRUSH_SUBTRACT, hut.wall));
    player_settle(&player);
    assert_true(is_closed(&player, hut));

    player_edit(&player, hut_brush(hut, BRUSH_SUBTRACT, -1));
    player_settle(&player);
    assert_int_equal(detail_count(&player), 0);
    assert_int_equal(plan_bytes(player.plan), plain_bytes);
    player_free(&player);
    test_world_free(world);
}

/* Paces between two points, and checks that after the first lap no hut's level changes. */
static void assert_no_flicker(Player *player, double x, const Hut *huts, size_t count)
{
    int levels[32];
    for (int pace = 0; pace < 5; pace++) {
        player->viewpoint.position.x = x + pace % 2 * 30;
        player_settle(player);
        for (size_t i = 0; i < count; i++) {
            const int lod = player_lod_at(player, huts[i].center);
            assert_true(pace < 3 || lod == levels[i]);
            levels[i] = lod;
        }
    }
}

TEST(a_hut_that_is_left_behind_loses_its_details_without_flicker)
{
    TestWorld *world = test_world(PLANE_WORLD(0.5));
    const Hut hut = hut_at(world, 5, 7, 4, 1.1);
    build(world, hut);
    Player player = player_in(world, vec3(0, 2, 0), 1000, 16);
    for (int x = 380; x < 700; x += 20) {
        assert_no_flicker(&player, x, &hut, 1);
        assert_true(x > 400 || is_closed(&player, hut));
    }
    assert_int_equal(detail_count(&player), 0);
    assert_true(player_lod_at(&player, hut.center) >= 3);
    player_free(&player);
    test_world_free(world);
}

TEST(pits_tunnels_and_paint_get_no_details)
{
    Random random = random_seeded(2);
    TestWorld *world = test_world(HILLS);
    for (int i = 0; i < 60; i++) {
        Vec3 at = random_in_cube(&random, 100);
        at.y = test_ground(world, at.x, at.z) - (i % 2 ? 0 : random_between(&random, 5, 60));
        const double size = random_between(&random, 1, 8);
        test_brush(world, i % 3 ? test_sphere(i % 5 ? BRUSH_SUBTRACT : BRUSH_PAINT, at, size,
                                              MATERIAL_SAND)
                                : test_box(BRUSH_SUBTRACT, at, vec3(20, 1.5, 1), 0));
    }
    Player player = player_in(world, vec3(0, 20, 0), 300, 0);
    player_settle(&player);
    assert_int_equal(detail_count(&player), 0);
    player_free(&player);
    test_world_free(world);
}

TEST(a_search_of_more_bricks_than_the_cache_holds_ends_after_several_steps)
{
    TestWorld *world = test_world(PLANE_WORLD(0.5) "[server]\ncache = 1MiB\n");
    for (int z = -300; z <= 300; z += 100)
        test_brush(world, test_box(BRUSH_SUBTRACT, vec3(0, 0, z), vec3(200, 1, 1), 0));
    const Hut hut = hut_at(world, 250, 250, 4, 1.1);
    build(world, hut);
    Player player = player_in(world, vec3(0, 2, 0), 400, 0);
    player.budget.splits = UNLIMITED;
    assert_in_range(player_settle(&player), 3, 8);
    assert_true(is_closed(&player, hut));
    player_free(&player);
    test_world_free(world);
}

TEST(a_city_costs_a_bounded_number_of_chunks_and_its_nearest_huts_come_first)
{
    Random random = random_seeded(3);
    TestWorld *world = test_world(PLANE_WORLD(0.5));
    Hut huts[18 * 18];
    static Brush brushes[2 * COUNT_OF(huts)];
    for (size_t i = 0; i < COUNT_OF(huts); i++) {
        const Vec3 jitter = random_in_cube(&random, 10);
        huts[i] =
            (Hut){vec3((int)(i % 18) * 60 - 510 + jitter.x, 8, (int)(i / 18) * 60 - 510 + jitter.z),
                  8, 1.1};
        brushes[2 * i] = hut_brush(huts[i], BRUSH_ADD, 0);
        brushes[2 * i + 1] = hut_brush(huts[i], BRUSH_SUBTRACT, huts[i].wall);
    }
    for (size_t i = 0; i < COUNT_OF(brushes); i += 36)
        test_edit(world, brushes + i, 36);
    Player player = player_in(world, vec3(0, 2, 0), 700, 32);
    player_step(&player, UNPACED, SIZE_MAX);
    assert_true(player.survey.details.is_partial);
    player.budget.splits = 64;
    player_settle(&player);
    assert_in_range(detail_count(&player), USUAL_DETAILS - 30, MOST_DETAILS);
    assert_true(plan_bytes(player.plan) < 2 * plan_expected_bytes(player.viewpoint));
    for (size_t i = 0; i < COUNT_OF(huts); i++)
        assert_true(vec3_length(huts[i].center) > 200 || is_closed(&player, huts[i]));
    assert_no_flicker(&player, 0, &huts[COUNT_OF(huts) / 2], 18);
    player_free(&player);
    test_world_free(world);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_hut_keeps_its_walls_out_to_fifty_times_its_width),
        cmocka_unit_test(a_thick_wall_gets_only_the_level_that_it_needs),
        cmocka_unit_test(details_come_with_a_building_and_go_with_it),
        cmocka_unit_test(a_hut_that_is_left_behind_loses_its_details_without_flicker),
        cmocka_unit_test(pits_tunnels_and_paint_get_no_details),
        cmocka_unit_test(a_search_of_more_bricks_than_the_cache_holds_ends_after_several_steps),
        cmocka_unit_test(a_city_costs_a_bounded_number_of_chunks_and_its_nearest_huts_come_first),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
