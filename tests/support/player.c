#include "support/player.h"

Player player_in(TestWorld *world, Vec3 position, double radius, double near)
{
    return (Player){world, plan_create(), .viewpoint = {position, radius, .near = near},
                    .budget = UNPACED, .edited = NO_EXTENT};
}

void player_free(Player *player)
{
    plan_destroy(player->plan);
    survey_free(&player->survey);
    buffer_free(&player->step.removed);
    buffer_free(&player->step.wanted);
    viewer_free(&player->viewer);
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

static void survey(Player *player)
{
    for (Outcome outcome = OUTCOME_YIELDED; outcome != OUTCOME_DONE;) {
        outcome = survey_run(&player->survey, &player->world->reader, player->viewpoint, 0);
        if (outcome == OUTCOME_PARKED)
            sem_wait(&player->world->signal);
    }
    plan_use_details(player->plan, &player->survey.details);
}

size_t player_step(Player *player, Budget budget, size_t most)
{
    Step *step = &player->step;
    survey(player);
    REQUIRE(plan_step(player->plan, player->viewpoint, player->world->reader.snapshot,
                      player->edited, budget, step));
    player->edited = NO_EXTENT;
    for (size_t i = 0; i < BUFFER_COUNT(&step->removed, ChunkKey); i++)
        REQUIRE(viewer_remove(&player->viewer, BUFFER_ITEMS(&step->removed, ChunkKey)[i]));
    step->removed.size = 0;
    size_t count = BUFFER_COUNT(&step->wanted, WantedChunk);
    for (size_t i = 0; i < MIN(count, most); i++)
        deliver(player, &BUFFER_ITEMS(&step->wanted, WantedChunk)[i]);
    if (count > most)
        return count;

    assert_whole(&player->viewer, step->viewpoint.position, player->viewpoint.radius,
                 step->fine_radius);
    for (size_t i = 0; i < BUFFER_COUNT(&player->viewer.chunks, HeldChunk); i++) {
        const HeldChunk *held = &BUFFER_ITEMS(&player->viewer.chunks, HeldChunk)[i];
        EXPECT(held->etag == test_item(player->world, held->key, held->mask)->digest,
               "a chunk is stale");
    }
    return count;
}

int player_settle(Player *player)
{
    int steps = 0;
    do
        player_step(player, player->budget, SIZE_MAX);
    while (++steps < 2000 && !player->step.settled);
    assert_true(player->step.settled);
    assert_memory_equal(&player->step.viewpoint, &player->viewpoint, sizeof(Viewpoint));
    assert_true(player->step.fine_radius >= MIN(player->viewpoint.near, player->viewpoint.radius));
    return steps;
}

void player_edit(Player *player, Brush brush)
{
    test_brush(player->world, brush);
    const Snapshot *snapshot = player->world->reader.snapshot;
    survey_note_solid(&player->survey, brush_extent(&brush));
    AffectedChunks affected = affected_chunks(brush_extent(&brush));
    if (extent_overlaps(brush_extent(&brush), player->step.scope) &&
        plan_is_touched(player->plan, snapshot, &affected,
                        affected_top_lod(&affected, snapshot, snapshot->revision)))
        player->edited = extent_join(player->edited, brush_extent(&brush));
}

int player_lod_at(const Player *player, Vec3 point)
{
    for (int lod = 0; lod <= MAX_LOD; lod++) {
        const Extent place = extent_shift(extent_around((Box){point, point}), CHUNK_SHIFT + lod);
        if (viewer_find(&player->viewer,
                        (ChunkKey){lod, {place.min[0], place.min[1], place.min[2]}}))
            return lod;
    }
    return -1;
}
