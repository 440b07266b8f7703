/* The results of libterrain's calls, in their blocking and their sending forms. */
#include "support/daemon.h"

#define PLANE "[world]\nsource = plane\n[plane]\nheight = 0.5\n"

typedef struct Fixture {
    Daemon daemon;
    TerrainClient *client; /* has the edit role */
} Fixture;

static Fixture start(const char *name)
{
    Fixture fixture = {.daemon = daemon_start(name, PLANE)};
    fixture.client = daemon_connect_editor(&fixture.daemon);
    return fixture;
}

static void stop(Fixture *fixture)
{
    terrain_close(fixture->client);
    daemon_stop(&fixture->daemon);
}

/* Waits for the event that answers the request, and returns its result. */
static void *reply_to(TerrainClient *client, TerrainRequest request, TerrainEventType type)
{
    TerrainEvent event;
    REQUIRE(terrain_poll(client, 30000, &event));
    EXPECT(event.type == type, "event %d: %s", (int)event.type, event.error.message);
    assert_int_equal(event.request, request);
    return event.result;
}

static void dig(TerrainClient *client, const char *tag)
{
    TerrainBrush brush = {TERRAIN_SUBTRACT, .shape.radius = 3};
    TerrainEditResult *result = terrain_edit(client, &(TerrainEdit){&brush, 1, .tag = tag}, NULL);
    REQUIRE(result);
    terrain_free(result);
}

TEST(heights_are_found_at_or_under_the_limit)
{
    Fixture fixture = start("heights");
    TerrainClient *client = fixture.client;
    dig(client, NULL);
    TerrainHeightQuery query = {(TerrainColumn[]){{20, 20}, {0, 0}}, .count = 2};
    TerrainHeights *heights = terrain_height(client, &query, NULL);
    REQUIRE(heights && heights->revision == 1 && heights->count == 2);
    assert_true(heights->items[0].found && heights->items[1].found);
    assert_near(heights->items[0].y, 0.5, 0.01);
    assert_near(heights->items[1].y, -3, 0.05);
    terrain_free(heights);

    query.has_below = true;
    query.below = -1;
    heights = reply_to(client, terrain_send_height(client, &query), TERRAIN_EVENT_HEIGHTS);
    REQUIRE(heights->count == 2 && !heights->items[0].found && heights->items[1].found);
    assert_near(heights->items[1].y, -3, 0.05);
    terrain_free(heights);
    stop(&fixture);
}

TEST(samples_tell_solid_from_air)
{
    Fixture fixture = start("samples");
    TerrainClient *client = fixture.client;
    TerrainSampleQuery query = {(TerrainVec3[]){{0, 5, 0}, {0, -50, 0}}, .count = 2};
    TerrainSamples *results[2] = {terrain_sample(client, &query, NULL)};
    results[1] = reply_to(client, terrain_send_sample(client, &query), TERRAIN_EVENT_SAMPLES);
    for (size_t i = 0; i < COUNT_OF(results); i++) {
        REQUIRE(results[i] && results[i]->count == 2);
        const TerrainSample *items = results[i]->items;
        assert_true(!items[0].solid && !items[0].material && items[1].solid);
        assert_string_equal(items[1].material, "rock");
        terrain_free(results[i]);
    }
    stop(&fixture);
}

TEST(a_swept_sphere_or_capsule_stops_on_the_ground)
{
    Fixture fixture = start("sweeps");
    TerrainClient *client = fixture.client;
    TerrainSweep sweep = {{{3, 10, 3}, {0, -1, 0}, 100}, .radius = 1};
    TerrainRayResult *sphere = terrain_sweep(client, &sweep, NULL);
    REQUIRE(sphere && sphere->hit && !sphere->inside);
    assert_near(sphere->hit->t, 8.5, 0.01);
    assert_near(sphere->hit->position.y, 0.5, 0.01);
    terrain_free(sphere);

    sweep.half_height = 2;
    TerrainRayResult *capsule =
        reply_to(client, terrain_send_sweep(client, &sweep), TERRAIN_EVENT_SWEEP);
    REQUIRE(capsule->hit);
    assert_near(capsule->hit->t, 6.5, 0.01);
    terrain_free(capsule);
    stop(&fixture);
}

TEST(a_capsule_may_lie_down_and_meet_a_shape)
{
    Fixture fixture = start("full sweeps");
    TerrainClient *client = fixture.client;
    TerrainFullSweep lying = {{{{3, 10, 3}, {0, -1, 0}, 100}, 1, .half_height = 2},
                              .up = {1, 0, 0}};
    TerrainRayResult *result = terrain_full_sweep(client, &lying, NULL);
    REQUIRE(result && result->hit);
    assert_near(result->hit->t, 8.5, 0.01);
    terrain_free(result);

    lying.shapes = &(TerrainSolid){.shape = {.center = {4, 3, 3}, .radius = 1}};
    lying.shape_count = 1;
    result = reply_to(client, terrain_send_full_sweep(client, &lying), TERRAIN_EVENT_SWEEP);
    REQUIRE(result->hit && result->hit->shape == 0);
    assert_near(result->hit->t, 5, 0.01);
    terrain_free(result);
    stop(&fixture);
}

TEST(one_call_moves_every_body)
{
    Fixture fixture = start("moves");
    TerrainClient *client = fixture.client;
    const TerrainSolid kerb = {.shape = {TERRAIN_BOX, {6, 0.5, 0}, .half_size = {5, 0.3, 5}}};
    const TerrainBody walker = {{0, 1, 0}, .radius = 0.5, .motion = {2, -0.1, 0}};
    TerrainBody bodies[] = {walker, walker, walker, walker};
    bodies[1].has_step = bodies[2].has_shape = true;
    bodies[3].up.y = -1;
    const TerrainMove move = {bodies, COUNT_OF(bodies), &kerb, .shape_count = 1};
    TerrainMoves *moves = terrain_move(client, &move, NULL);
    REQUIRE(moves && moves->count == 4);
    const TerrainMoved *moved = moves->results;
    assert_near(moved[0].position.y, 1.3, 0.01);
    assert_true(moved[0].grounded && moved[0].normal.y > 0.99 && moved[1].position.x < 1);
    assert_near(moved[2].position.x, 2, 0.01);
    assert_string_equal(moved[2].material, "grass");
    assert_true(moved[3].ceiling && !moved[3].grounded && !moved[3].material);
    terrain_free(moves);

    bodies[0].position.y = -20;
    moves = reply_to(client, terrain_send_move(client, &move), TERRAIN_EVENT_MOVES);
    assert_true(moves->results[0].stuck);
    terrain_free(moves);
    stop(&fixture);
}

TEST(a_sent_batch_gives_a_result_for_each_ray)
{
    Fixture fixture = start("rays");
    TerrainClient *client = fixture.client;
    const TerrainRay rays[] = {{{3, 10, 3}, {0, -1, 0}, 100}, {{3, 10, 3}, {0, 1, 0}, 100}};
    TerrainRayBatch *batch =
        reply_to(client, terrain_send_rays(client, rays, 2, NULL), TERRAIN_EVENT_RAYS);
    REQUIRE(batch->count == 2 && batch->results[0].hit && !batch->results[1].hit);
    assert_near(batch->results[0].hit->t, 9.5, 0.01);
    terrain_free(batch);
    stop(&fixture);
}

TEST(both_forms_of_stats_give_the_same_counters)
{
    Fixture fixture = start("stats");
    TerrainClient *client = fixture.client;
    TerrainCounts *first = terrain_stats(client, NULL);
    TerrainCounts *second = reply_to(client, terrain_send_stats(client), TERRAIN_EVENT_STATS);
    REQUIRE(first && first->count == second->count);
    uint64_t connections = 0;
    for (size_t i = 0; i < first->count; i++) {
        assert_string_equal(first->items[i].name, second->items[i].name);
        if (strcmp(second->items[i].name, "connections") == 0)
            connections = second->items[i].value;
    }
    assert_int_equal(connections, 1);
    terrain_free(first);
    terrain_free(second);
    stop(&fixture);
}

TEST(a_watch_reports_edits_until_it_is_removed)
{
    Fixture fixture = start("watches");
    TerrainClient *watcher = daemon_connect(&fixture.daemon);
    for (uint32_t id = 1; id <= 2; id++) {
        TerrainWatch watch = {{{-9, -9, -9}, {9, 9, 9}}, .id = id};
        assert_null(reply_to(watcher, terrain_send_watch(watcher, &watch), TERRAIN_EVENT_DONE));
    }
    assert_true(terrain_unwatch(watcher, 1, NULL));
    dig(fixture.client, NULL);
    TerrainChange *change = reply_to(watcher, 0, TERRAIN_EVENT_CHANGED);
    assert_true(change->id == 2 && change->revision == 1);
    terrain_free(change);
    assert_false(terrain_poll(watcher, 50, &(TerrainEvent){0}));
    terrain_close(watcher);
    stop(&fixture);
}

TEST(the_log_comes_in_pages)
{
    Fixture fixture = start("log");
    TerrainClient *client = fixture.client;
    dig(client, "first");
    dig(client, "second");
    TerrainLogQuery query = {.limit = 1};
    for (uint64_t revision = 1; revision <= 2; revision++) {
        TerrainLogPage *page =
            reply_to(client, terrain_send_log(client, &query), TERRAIN_EVENT_LOG);
        REQUIRE(page->count == 1 && page->entries[0].result.revision == revision);
        assert_string_equal(page->entries[0].edit.tag, revision == 1 ? "first" : "second");
        query.since = page->next;
        terrain_free(page);
    }
    stop(&fixture);
}

TEST(a_backup_is_a_database_at_the_latest_revision)
{
    Fixture fixture = start("backup");
    TerrainClient *client = fixture.client;
    TerrainBackupPiece *pieces[2] = {terrain_backup(client, 0, NULL)};
    dig(client, NULL);
    pieces[1] = reply_to(client, terrain_send_backup(client, 0), TERRAIN_EVENT_BACKUP);
    for (size_t i = 0; i < COUNT_OF(pieces); i++) {
        REQUIRE(pieces[i] && pieces[i]->size > 16 && pieces[i]->size == pieces[i]->total_size);
        assert_int_equal(pieces[i]->revision, i);
        assert_memory_equal(pieces[i]->data, "SQLite format 3", 16);
        terrain_free(pieces[i]);
    }
    stop(&fixture);
}

TEST(a_ticket_gives_the_edit_role_once)
{
    Fixture fixture = start("ticket");
    TerrainTicket *ticket = terrain_ticket(fixture.client, NULL);
    REQUIRE(ticket);
    TerrainOptions options = {fixture.daemon.address, .token = ticket->text};
    TerrainClient *guest = terrain_connect(&options, NULL);
    REQUIRE(guest);
    assert_string_equal(terrain_info(guest)->role, "edit");
    TerrainError error;
    assert_null(terrain_connect(&options, &error));
    assert_int_equal(error.code, TERRAIN_UNAUTHORIZED);
    terrain_close(guest);
    terrain_free(ticket);
    stop(&fixture);
}

TEST(a_client_wants_to_write_only_while_a_request_is_unsent)
{
    Fixture fixture = start("write");
    TerrainClient *client = fixture.client;
    assert_false(terrain_wants_write(client));
    TerrainRequest request = terrain_send_stats(client);
    assert_true(terrain_wants_write(client));
    terrain_free(reply_to(client, request, TERRAIN_EVENT_STATS));
    assert_false(terrain_wants_write(client));
    stop(&fixture);
}

TEST(codes_ops_and_shapes_have_the_names_that_the_protocol_uses)
{
    static const char *const codes[] = {
        "bad_request", "unknown_method", "unauthorized", "too_large",   "busy",    "cancelled",
        "expired",     "conflict",       "in_doubt",     "unavailable", "internal"};
    static const char *const ops[] = {"add", "subtract", "paint", "smooth", "flatten"};
    static const char *const shapes[] = {"sphere", "box", "capsule", "cylinder"};
    for (TerrainCode code = TERRAIN_BAD_REQUEST; code <= TERRAIN_INTERNAL; code++)
        assert_string_equal(terrain_code_name(code), codes[code - TERRAIN_BAD_REQUEST]);
    assert_string_equal(terrain_code_name(TERRAIN_TIMED_OUT), "timed_out");
    assert_string_equal(terrain_code_name(TERRAIN_DISCONNECTED), "disconnected");
    for (TerrainBrushOp op = TERRAIN_ADD; op <= TERRAIN_FLATTEN; op++)
        assert_string_equal(terrain_op_name(op), ops[op]);
    for (TerrainShapeKind kind = TERRAIN_SPHERE; kind <= TERRAIN_CYLINDER; kind++)
        assert_string_equal(terrain_shape_name(kind), shapes[kind]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(heights_are_found_at_or_under_the_limit),
        cmocka_unit_test(samples_tell_solid_from_air),
        cmocka_unit_test(a_swept_sphere_or_capsule_stops_on_the_ground),
        cmocka_unit_test(a_capsule_may_lie_down_and_meet_a_shape),
        cmocka_unit_test(one_call_moves_every_body),
        cmocka_unit_test(a_sent_batch_gives_a_result_for_each_ray),
        cmocka_unit_test(both_forms_of_stats_give_the_same_counters),
        cmocka_unit_test(a_watch_reports_edits_until_it_is_removed),
        cmocka_unit_test(the_log_comes_in_pages),
        cmocka_unit_test(a_backup_is_a_database_at_the_latest_revision),
        cmocka_unit_test(a_ticket_gives_the_edit_role_once),
        cmocka_unit_test(a_client_wants_to_write_only_while_a_request_is_unsent),
        cmocka_unit_test(codes_ops_and_shapes_have_the_names_that_the_protocol_uses),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
