#include "support/player.h"

static void wander(TestWorld *world, Random *random, bool is_paced)
{
    Player player = player_in(world, vec3(0.3, 5, 0.4), 150, 20);
    for (int round = 0; round < 120; round++) {
        Viewpoint *viewpoint = &player.viewpoint;
        int whim = random_int(random, 0, 19);
        Vec3 stride = random_in_cube(random, whim == 0   ? 3000
                                             : whim == 1 ? 150
                                             : whim < 12 ? 12
                                                         : 0);
        viewpoint->position =
            vec3(viewpoint->position.x + stride.x, whim < 2 ? 5 : viewpoint->position.y + stride.y,
                 viewpoint->position.z + stride.z);
        if (whim == 2)
            *viewpoint = (Viewpoint){viewpoint->position, random_between(random, 1, 250),
                                     .near = random_between(random, 0, 40)};
        if (whim > 9)
            player_edit(&player,
                        test_random_brush(random, viewpoint->position, whim > 16 ? 300 : 30));
        player.budget.chunks = is_paced ? random_int(random, 1, 30) : UNLIMITED;
        const Budget budget = {random_int(random, 0, 8), .chunks = player.budget.chunks};
        if (whim == 3)
            player_settle(&player);
        else
            player_step(&player, budget, whim == 4 ? 3 : SIZE_MAX);
    }
    player_settle(&player);
    player.viewpoint.radius = 0;
    assert_int_equal(player_settle(&player), 1);
    assert_int_equal(player.viewer.chunks.size, 0);
    player_free(&player);
    test_world_free(player.world);
}

TEST(every_commit_is_whole_through_walks_teleports_edits_and_unfinished_steps)
{
    Random random = random_seeded(1);
    for (int is_paced = 0; is_paced < 2; is_paced++) {
        wander(test_world(HILLS), &random, is_paced);
        wander(test_world(PLANE_WORLD(0)), &random, is_paced);
        wander(test_world(EMPTY_WORLD), &random, is_paced);
    }
}

TEST(no_step_passes_its_budget_by_more_than_one_change)
{
    Random random = random_seeded(2);
    TestWorld *world = test_world(HILLS);
    for (int round = 0; round < 3; round++) {
        /* In the last round level 0 fills the ball, so a move brings in many small chunks. */
        Player player =
            player_in(world, vec3(0, 0, 0), round < 2 ? 400 : 100, round < 2 ? 32 : 100);
        player_settle(&player);
        int reported_earlier = 0;
        for (int i = 0; i < 150; i++) {
            /* The player stays near enough to the reported position that the view never starts
             * over. */
            const Vec3 stride = random_in_cube(&random, player.viewpoint.radius / 2);
            if (i % 10 == 0)
                player.viewpoint.position =
                    vec3_add(player.step.viewpoint.position, vec3(stride.x, 0, stride.z));
            const int chunks = random_int(&random, 1, 24);
            assert_in_range(player_step(&player, (Budget){8, .chunks = chunks}, SIZE_MAX), 0,
                            MAX(chunks, LARGEST_CHANGE));
            reported_earlier += player.step.viewpoint.position.x != player.viewpoint.position.x;
        }
        assert_true(reported_earlier > 0);
        player.budget.chunks = 1;
        player_settle(&player);
        player_free(&player);
    }
    test_world_free(world);
}

TEST(a_view_that_cannot_keep_up_stays_bounded_and_serves_the_nearest_ground)
{
    Random random = random_seeded(3);
    TestWorld *world = test_world(PLANE_WORLD(5));
    Player player = player_in(world, vec3(0, 7, 0), 600, 64);
    player_settle(&player);
    const double turn = random_between(&random, 0, 2 * M_PI);
    int fine_underfoot = 0;
    int settled = 0;
    for (int i = 0; i < 600; i++) {
        /* A spiral covers new ground all the time, and leaves little of it outside the ball. */
        const double angle = turn + sqrt(i * 0.5);
        const double from_center = 20 * sqrt(i * 0.5);
        player.viewpoint.position = vec3(from_center * cos(angle), 7, from_center * sin(angle));
        player_step(&player, (Budget){8, .chunks = 1}, SIZE_MAX);
        assert_true(plan_bytes(player.plan) <= plan_expected_bytes(player.viewpoint) * 3 / 2);
        fine_underfoot += player_lod_at(&player, player.viewpoint.position) == 0;
        settled += player.step.settled;
    }
    assert_in_range(settled, 0, 60);
    assert_in_range(fine_underfoot, 540, 600);
    player.budget.chunks = 1;
    player_settle(&player);
    player_free(&player);
    test_world_free(world);
}

TEST(coarse_terrain_comes_first_and_then_what_is_nearest)
{
    Player player = player_in(test_world(HILLS), vec3(100, 0, 100), 2000, 64);
    player_step(&player, UNPACED, SIZE_MAX);
    assert_in_range(player.sent, 1, 8);
    while (player.step.fine_radius == 0) {
        player_step(&player, UNPACED, SIZE_MAX);
        assert_true(BUFFER_COUNT(&player.step.wanted, WantedChunk) <= (size_t)6 * (8 + FACE_COUNT));
    }
    size_t sent_by_then = player.sent;
    player_settle(&player);
    assert_true(sent_by_then < player.sent * 4 / 5);
    player_free(&player);
    test_world_free(player.world);
}

TEST(pacing_on_any_boundary_sends_nothing)
{
    Player player = player_in(test_world(HILLS), vec3(0, 0, 0), 300, 32);
    for (int start = 0; start < 128; start += 9) {
        size_t sent = 0;
        for (int pace = 0; pace < 6; pace++) {
            sent = pace < 3 ? player.sent : sent;
            player.viewpoint.position.x = start + pace % 2 * 12;
            player_settle(&player);
        }
        assert_int_equal(player.sent, sent);
    }
    player_free(&player);
    test_world_free(player.world);
}

TEST(what_was_built_out_of_sight_is_there_on_arrival)
{
    Player player = player_in(test_world(EMPTY_WORLD), vec3(0, 0, 0), 100, 32);
    player_settle(&player);
    player_edit(&player, test_sphere(BRUSH_ADD, vec3(700, 10, 10), 6, 0));
    assert_true(extent_is_empty(player.edited));
    while (player.viewpoint.position.x < 690) {
        player_settle(&player);
        player.viewpoint.position.x += 30;
    }
    assert_non_null(viewer_find(&player.viewer, (ChunkKey){0, {21, 0, 0}}));
    player_free(&player);
    test_world_free(player.world);
}

TEST(the_estimate_is_about_what_a_plan_comes_to)
{
    uint64_t seed = 1;
    const Viewpoint viewpoints[] = {{{{1, 2, 3}}, 2000, .near = 64},
                                    {{{9, 9, 9}}, 300, .near = 300},
                                    {{{0, 0, 0}}, 1e6, .near = 10}};
    for (size_t i = 0; i < COUNT_OF(viewpoints); i++) {
        Player player = player_in(test_world_of(static_noise, &seed), viewpoints[i].position,
                                  viewpoints[i].radius, viewpoints[i].near);
        REQUIRE(plan_step(player.plan, viewpoints[i], player.world->reader.snapshot, NO_EXTENT,
                          (Budget){UNLIMITED, .chunks = UNLIMITED}, &player.step));
        size_t leaves = BUFFER_COUNT(&player.step.wanted, WantedChunk);
        assert_true(player.step.settled);
        assert_near(viewpoint_chunks(viewpoints[i]) / (double)leaves, 1.2, 0.6);
        player_free(&player);
        test_world_free(player.world);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_commit_is_whole_through_walks_teleports_edits_and_unfinished_steps),
        cmocka_unit_test(no_step_passes_its_budget_by_more_than_one_change),
        cmocka_unit_test(a_view_that_cannot_keep_up_stays_bounded_and_serves_the_nearest_ground),
        cmocka_unit_test(coarse_terrain_comes_first_and_then_what_is_nearest),
        cmocka_unit_test(pacing_on_any_boundary_sends_nothing),
        cmocka_unit_test(what_was_built_out_of_sight_is_there_on_arrival),
        cmocka_unit_test(the_estimate_is_about_what_a_plan_comes_to),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
