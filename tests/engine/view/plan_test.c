#include <limits.h>

#include "engine/view/plan.h"
#include "support/viewer.h"

#define HILLS "[noise]\namplitude = 20\nwavelength = 200\ncave_depth = 30\n"

typedef struct Player {
    TestWorld *world;
    Plan *plan;
    Step step;
    Viewpoint viewpoint;
    Extent edited;
    Viewer viewer;
    size_t sent;
} Player;

static Player player_in(TestWorld *world, Viewpoint viewpoint)
{
    return (Player){world, plan_create(), .viewpoint = viewpoint, .edited = NO_EXTENT};
}

static void player_free(Player *player)
{
    plan_destroy(player->plan);
    buffer_free(&player->step.removed);
    buffer_free(&player->step.wanted);
    viewer_free(&player->viewer);
    test_world_free(player->world);
}

static void deliver(Player *player, const WantedChunk *wanted)
{
    const CacheItem *item = test_item(player->world, wanted->key, wanted->mask);
    const Mesh *mesh = item->value;
    ChunkAction action = plan_deliver(player->plan, wanted, item->digest, mesh->triangle_count > 0);
    const HeldChunk *held = viewer_find(&player->viewer, wanted->key);
    if (action == CHUNK_SEND) {
        EXPECT(!held || held->etag != item->digest, "a chunk was sent again");
        viewer_add(&player->viewer, wanted->key, wanted->mask, item->digest, mesh);
        player->sent++;
    } else if (action == CHUNK_REMOVE) {
        REQUIRE(viewer_remove(&player->viewer, wanted->key));
    }
}

/* Delivers up to `most` chunks of a step. If that is all of them, the step is committed. */
static void take_step(Player *player, int splits, size_t most)
{
    Step *step = &player->step;
    REQUIRE(plan_step(player->plan, player->viewpoint, player->world->reader.snapshot,
                      player->edited, splits, step));
    player->edited = NO_EXTENT;
    for (size_t i = 0; i < BUFFER_COUNT(&step->removed, ChunkKey); i++)
        REQUIRE(viewer_remove(&player->viewer, BUFFER_ITEMS(&step->removed, ChunkKey)[i]));
    step->removed.size = 0;
    size_t count = BUFFER_COUNT(&step->wanted, WantedChunk);
    for (size_t i = 0; i < MIN(count, most); i++)
        deliver(player, &BUFFER_ITEMS(&step->wanted, WantedChunk)[i]);
    if (count > most)
        return;

    assert_whole(&player->viewer, player->viewpoint.position, player->viewpoint.radius,
                 step->fine_radius);
    for (size_t i = 0; i < BUFFER_COUNT(&player->viewer.chunks, HeldChunk); i++) {
        const HeldChunk *held = &BUFFER_ITEMS(&player->viewer.chunks, HeldChunk)[i];
        EXPECT(held->etag == test_item(player->world, held->key, held->mask)->digest,
               "a chunk is stale");
    }
}

static int settle(Player *player)
{
    int steps = 0;
    do
        take_step(player, 6, SIZE_MAX);
    while (++steps < 200 && !player->step.settled);
    assert_true(player->step.settled);
    assert_true(player->step.fine_radius >= MIN(player->viewpoint.near, player->viewpoint.radius));
    return steps;
}

static void edit_near(Player *player, Brush brush)
{
    test_brush(player->world, brush);
    const Snapshot *snapshot = player->world->reader.snapshot;
    AffectedChunks affected = affected_chunks(brush_extent(&brush));
    if (extent_overlaps(brush_extent(&brush), player->step.scope) &&
        plan_is_touched(player->plan, snapshot, &affected,
                        affected_top_lod(&affected, snapshot, snapshot->revision)))
        player->edited = extent_join(player->edited, brush_extent(&brush));
}

static void wander(TestWorld *world, Random *random)
{
    Player player = player_in(world, (Viewpoint){vec3(0.3, 5, 0.4), 150, 20});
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
                                     random_between(random, 0, 40)};
        if (whim > 9)
            edit_near(&player,
                      test_random_brush(random, viewpoint->position, whim > 16 ? 300 : 30));
        if (whim == 3)
            settle(&player);
        else
            take_step(&player, random_int(random, 0, 8), whim == 4 ? 3 : SIZE_MAX);
    }
    settle(&player);
    player.viewpoint.radius = 0;
    assert_int_equal(settle(&player), 1);
    assert_int_equal(player.viewer.chunks.size, 0);
    player_free(&player);
}

TEST(every_commit_is_whole_through_walks_teleports_edits_and_unfinished_steps)
{
    Random random = random_seeded(1);
    wander(test_world(HILLS), &random);
    wander(test_world(PLANE_WORLD(0)), &random);
    wander(test_world(EMPTY_WORLD), &random);
}

TEST(coarse_terrain_comes_first_and_then_what_is_nearest)
{
    Player player = player_in(test_world(HILLS), (Viewpoint){vec3(100, 0, 100), 2000, 64});
    take_step(&player, 6, SIZE_MAX);
    assert_in_range(player.sent, 1, 8);
    while (player.step.fine_radius == 0) {
        take_step(&player, 6, SIZE_MAX);
        assert_true(BUFFER_COUNT(&player.step.wanted, WantedChunk) <= (size_t)6 * (8 + FACE_COUNT));
    }
    size_t sent_by_then = player.sent;
    settle(&player);
    assert_true(sent_by_then < player.sent * 4 / 5);
    player_free(&player);
}

TEST(pacing_on_any_boundary_sends_nothing)
{
    Player player = player_in(test_world(HILLS), (Viewpoint){vec3(0, 0, 0), 300, 32});
    for (int start = 0; start < 128; start += 9) {
        size_t sent = 0;
        for (int pace = 0; pace < 6; pace++) {
            sent = pace < 3 ? player.sent : sent;
            player.viewpoint.position.x = start + pace % 2 * 12;
            settle(&player);
        }
        assert_int_equal(player.sent, sent);
    }
    player_free(&player);
}

TEST(what_was_built_out_of_sight_is_there_on_arrival)
{
    Player player = player_in(test_world(EMPTY_WORLD), (Viewpoint){vec3(0, 0, 0), 100, 32});
    settle(&player);
    edit_near(&player, test_sphere(BRUSH_ADD, vec3(700, 10, 10), 6, 0));
    assert_true(extent_is_empty(player.edited));
    while (player.viewpoint.position.x < 690) {
        settle(&player);
        player.viewpoint.position.x += 30;
    }
    assert_non_null(viewer_find(&player.viewer, (ChunkKey){0, {21, 0, 0}}));
    player_free(&player);
}

TEST(the_estimate_is_about_what_a_plan_comes_to)
{
    uint64_t seed = 1;
    const Viewpoint viewpoints[] = {
        {{{1, 2, 3}}, 2000, 64}, {{{9, 9, 9}}, 300, 300}, {{{0, 0, 0}}, 1e6, 10}};
    for (size_t i = 0; i < COUNT_OF(viewpoints); i++) {
        Player player = player_in(test_world_of(static_noise, &seed), viewpoints[i]);
        REQUIRE(plan_step(player.plan, viewpoints[i], player.world->reader.snapshot, NO_EXTENT,
                          INT_MAX, &player.step));
        size_t leaves = BUFFER_COUNT(&player.step.wanted, WantedChunk);
        assert_true(player.step.settled);
        assert_near(viewpoint_chunks(viewpoints[i]) / (double)leaves, 1.2, 0.6);
        player_free(&player);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_commit_is_whole_through_walks_teleports_edits_and_unfinished_steps),
        cmocka_unit_test(coarse_terrain_comes_first_and_then_what_is_nearest),
        cmocka_unit_test(pacing_on_any_boundary_sends_nothing),
        cmocka_unit_test(what_was_built_out_of_sight_is_there_on_arrival),
        cmocka_unit_test(the_estimate_is_about_what_a_plan_comes_to),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
