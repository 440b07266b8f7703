#include <stdio.h>

#include "support/daemon.h"

#define PLANE "[world]\nsource = plane\ncell_size = 2\n[plane]\nheight = 1\n"

static const TerrainRay probe = {{3, 10, 3}, {0, -1, 0}, 100};
static const TerrainRay endless_graze = {{0, 1.5, 0}, {1, 0, 0}, 1e7};

TEST(blocking_calls_give_typed_results)
{
    Daemon daemon = daemon_start("blocking", PLANE);
    TerrainClient *client = daemon_connect(&daemon);
    const TerrainInfo *info = terrain_info(client);
    assert_true(info->protocol == 1 && info->cell_size == 2 && info->max_lod == 12);
    assert_string_equal(info->materials[2].name, "grass");
    assert_null(info->materials[5].name);

    TerrainError error;
    TerrainChunkQuery query = {.key = {1, -1, 0, 2}};
    TerrainChunk *chunk = terrain_chunk(client, &query, &error);
    REQUIRE(chunk && chunk->triangle_count == 2048 && error.code == TERRAIN_OK);
    TerrainVec3 first = terrain_chunk_position(chunk, 0);
    assert_true(first.x == -128 && first.y == 1 && first.z == 256);
    assert_near(terrain_chunk_normal(chunk, 0).y, 1, 0);
    query.etag = chunk->etag;
    TerrainChunk *again = terrain_chunk(client, &query, NULL);
    REQUIRE(again && again->unchanged && !again->positions);

    query.mask = 64;
    assert_null(terrain_chunk(client, &query, &error));
    assert_int_equal(error.code, TERRAIN_BAD_REQUEST);
    assert_contains(error.message, "mask");

    TerrainRayResult *ray = terrain_ray(client, &probe, NULL, NULL);
    TerrainRayBatch *batch = terrain_rays(client, (TerrainRay[]){probe, endless_graze}, 2,
                                          &(TerrainRayOptions){.mode = TERRAIN_RAY_SPANS}, NULL);
    terrain_close(client);

    /* Results outlive their client. */
    REQUIRE(ray && ray->hit && ray->hit->t == 9 && ray->hit->entering);
    assert_string_equal(ray->hit->material, "grass");
    REQUIRE(batch && batch->count == 2 && batch->results[0].span_count == 1);
    assert_near(batch->results[0].spans[0].t_out, 100, 0);
    REQUIRE(batch->results[1].error && batch->results[1].error->code == TERRAIN_TOO_LARGE);
    void *results[] = {chunk, again, ray, batch};
    for (size_t i = 0; i < COUNT_OF(results); i++)
        terrain_free(results[i]);
    daemon_stop(&daemon);
}

TEST(a_game_loop_can_drive_thousands_of_requests_without_blocking)
{
    enum {
        COUNT = 3000
    };
    Daemon daemon = daemon_start("loop", PLANE);
    TerrainClient *client = daemon_connect(&daemon);
    static TerrainRequest requests[COUNT];
    for (int i = 0; i < COUNT; i++)
        requests[i] = terrain_send_chunk(client, &(TerrainChunkQuery){.key = {0, i, -(i % 8), 0}});
    TerrainCounts *stats = terrain_stats(client, NULL);
    REQUIRE(stats && stats->count > 5);
    terrain_free(stats);

    for (int left = COUNT; left > 0;) {
        TerrainEvent event;
        for (; terrain_poll(client, 0, &event); left--) {
            REQUIRE(event.type == TERRAIN_EVENT_CHUNK);
            assert_int_equal(event.request, requests[event.chunk->key.x]);
            requests[event.chunk->key.x] = 0;
            terrain_free(event.result);
        }
        REQUIRE(left == 0 || wait_for_socket(client, 30000));
    }
    terrain_close(client);
    daemon_stop(&daemon);
}

static TerrainCode next_code(TerrainClient *client, TerrainEventType type)
{
    TerrainEvent event;
    REQUIRE(terrain_poll(client, 30000, &event));
    assert_int_equal(event.type, type);
    terrain_free(event.result);
    return event.error.code;
}

TEST(a_request_can_be_cancelled_or_refused_and_the_client_goes_on)
{
    enum {
        TOO_MANY = 140000
    };
    Daemon daemon = daemon_start("cancel", PLANE);
    TerrainClient *client = daemon_connect(&daemon);
    terrain_cancel(client, terrain_send_ray(client, &endless_graze, NULL));
    assert_int_equal(next_code(client, TERRAIN_EVENT_ERROR), TERRAIN_CANCELLED);

    static TerrainRay rays[TOO_MANY];
    terrain_send_rays(client, rays, TOO_MANY, NULL);
    assert_int_equal(next_code(client, TERRAIN_EVENT_ERROR), TERRAIN_TOO_LARGE);
    terrain_send_ray(client, &probe, NULL);
    assert_int_equal(next_code(client, TERRAIN_EVENT_RAY), TERRAIN_OK);
    terrain_close(client);
    daemon_stop(&daemon);
}

TEST(a_late_reply_is_not_taken_for_the_next_one)
{
    Daemon daemon = daemon_start("late", PLANE);
    TerrainError error;
    TerrainClient *client =
        terrain_connect(&(TerrainOptions){.address = daemon.address, .timeout_ms = 1000}, &error);
    REQUIRE(client);
    process_pause(daemon.process);
    assert_null(terrain_ray(client, &(TerrainRay){{0, 50, 0}, {0, -1, 0}, 100}, NULL, &error));
    assert_int_equal(error.code, TERRAIN_TIMED_OUT);
    process_resume(daemon.process);
    TerrainRayResult *ray = terrain_ray(client, &probe, NULL, &error);
    REQUIRE(ray && ray->hit->t == 9);
    assert_false(terrain_poll(client, 0, &(TerrainEvent){0}));
    terrain_free(ray);
    terrain_close(client);
    daemon_stop(&daemon);
}

TEST(an_edit_is_counted_watched_logged_and_read_around)
{
    Daemon daemon = daemon_start("edits", PLANE);
    TerrainClient *reader = daemon_connect(&daemon);
    TerrainClient *editor = daemon_connect_editor(&daemon);
    REQUIRE(terrain_watch(reader, &(TerrainWatch){{{0, -9, 0}, {9, 9, 9}}, .id = 4}, NULL));

    const TerrainBrush brushes[] = {
        {TERRAIN_ADD,
         {TERRAIN_BOX, {4, 4, 4}, .half_size = {2, 2, 2}, .material = "sand"},
         .height = 0},
        {TERRAIN_FLATTEN,
         {TERRAIN_CAPSULE, .radius = 3, .from = {0, 90, 0}, .to = {9, 90, 0}},
         .has_height = true,
         .height = 50},
    };
    TerrainEdit edit = {brushes, 2, "first", "ann"};
    TerrainError error;
    assert_null(terrain_edit(reader, &edit, &error));
    assert_int_equal(error.code, TERRAIN_UNAUTHORIZED);
    TerrainEditResult *result = terrain_edit(editor, &edit, &error);
    REQUIRE(result && result->revision == 1 && result->added.count == 1 && !result->removed.count);
    assert_string_equal(result->added.items[0].material, "sand");
    assert_near(result->added.items[0].cubic_metres, 64, 0);

    TerrainEvent event;
    REQUIRE(terrain_poll(reader, 30000, &event) && event.type == TERRAIN_EVENT_CHANGED);
    assert_true(event.change->id == 4 && event.change->revision == 1 &&
                event.change->box.max.x >= 6);
    terrain_send_unwatch(reader, 4);
    assert_int_equal(next_code(reader, TERRAIN_EVENT_DONE), TERRAIN_OK);

    TerrainRayResult *now =
        terrain_ray(reader, &probe, &(TerrainRayOptions){.moment = {TERRAIN_AT_LEAST, 1}}, NULL);
    TerrainRayResult *then =
        terrain_ray(reader, &probe, &(TerrainRayOptions){.moment = {TERRAIN_EXACTLY, 0}}, NULL);
    REQUIRE(now && then && now->hit->t < 5 && then->hit->t == 9 && then->revision == 0);

    /* The log gives the brushes back as they were meant, so sending those is a retry. */
    TerrainLogPage *page = terrain_log(editor, &(TerrainLogQuery){.tag = "ann"}, NULL);
    REQUIRE(page && page->count == 1 && page->next == 0 && page->entries[0].written);
    TerrainEditResult *again = terrain_edit(editor, &page->entries[0].edit, NULL);
    REQUIRE(again && again->revision == 1);

    void *results[] = {result, event.result, now, then, page, again};
    for (size_t i = 0; i < COUNT_OF(results); i++)
        terrain_free(results[i]);
    terrain_close(reader);
    terrain_close(editor);
    daemon_stop(&daemon);
}

static void dig(TerrainClient *editor)
{
    TerrainEditResult *result = terrain_edit(
        editor, &(TerrainEdit){&(TerrainBrush){.shape.radius = 3}, .brush_count = 1}, NULL);
    REQUIRE(result);
    terrain_free(result);
}

static void copy_store(Path from, Path to)
{
    static char bytes[1 << 20];
    char name[sizeof from.text + 16];
    snprintf(name, sizeof name, "%s/world.sqlite", from.text);
    FILE *original = fopen(name, "rb");
    snprintf(name, sizeof name, "%s/world.sqlite", to.text);
    FILE *copy = fopen(name, "wb");
    REQUIRE(original && copy && fwrite(bytes, fread(bytes, 1, sizeof bytes, original), 1, copy));
    REQUIRE(fclose(original) == 0 && fclose(copy) == 0);
}

TEST(on_a_daemon_that_is_behind_a_read_waits_for_the_revision_that_was_seen)
{
    Daemon daemon = daemon_start("ahead", PLANE);
    daemon_stop(&daemon);
    copy_store(daemon.data, scratch_folder("behind"));
    daemon_restart(&daemon, "ahead", PLANE);
    TerrainClient *reader = daemon_connect(&daemon);
    TerrainClient *editor = daemon_connect_editor(&daemon);
    dig(editor);
    terrain_close(editor);
    terrain_free(terrain_chunk(reader, &(TerrainChunkQuery){0}, NULL));
    daemon_stop(&daemon);

    daemon_restart(&daemon, "behind", PLANE);
    terrain_send_chunk(reader, &(TerrainChunkQuery){0});
    terrain_free(terrain_stats(reader, NULL));
    TerrainEvent event;
    assert_false(terrain_poll(reader, 50, &event));
    editor = daemon_connect_editor(&daemon);
    dig(editor);
    assert_true(terrain_poll(reader, -1, &event) && event.type == TERRAIN_EVENT_CHUNK);
    assert_int_equal(event.chunk->revision, 1);
    terrain_free(event.result);
    terrain_close(editor);
    terrain_close(reader);
    daemon_stop(&daemon);
}

TEST(a_lost_daemon_is_reported)
{
    Daemon daemon = daemon_start("lost", PLANE);
    TerrainClient *client =
        terrain_connect(&(TerrainOptions){daemon.address, .timeout_ms = 1500}, NULL);
    TerrainClient *once =
        terrain_connect(&(TerrainOptions){daemon.address, .no_reconnect = true}, NULL);
    daemon_kill(&daemon);
    assert_int_equal(next_code(once, TERRAIN_EVENT_CLOSED), TERRAIN_DISCONNECTED);
    terrain_close(once);
    terrain_send_stats(client);
    assert_int_equal(next_code(client, TERRAIN_EVENT_CLOSED), TERRAIN_DISCONNECTED);
    assert_false(terrain_poll(client, -1, &(TerrainEvent){0}));
    TerrainError error;
    assert_null(terrain_stats(client, &error));
    assert_int_equal(error.code, TERRAIN_DISCONNECTED);
    terrain_close(client);

    assert_null(terrain_connect(&(TerrainOptions){.address = daemon.address}, &error));
    assert_contains(error.message, daemon.address);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blocking_calls_give_typed_results),
        cmocka_unit_test(a_game_loop_can_drive_thousands_of_requests_without_blocking),
        cmocka_unit_test(a_request_can_be_cancelled_or_refused_and_the_client_goes_on),
        cmocka_unit_test(a_late_reply_is_not_taken_for_the_next_one),
        cmocka_unit_test(an_edit_is_counted_watched_logged_and_read_around),
        cmocka_unit_test(on_a_daemon_that_is_behind_a_read_waits_for_the_revision_that_was_seen),
        cmocka_unit_test(a_lost_daemon_is_reported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
