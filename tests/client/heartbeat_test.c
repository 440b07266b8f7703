#include "client/heartbeat.h"
#include "support/daemon.h"

#define PLANE "[world]\nsource = plane\n"

enum {
    TIMEOUT_MS = 1000,
    LONGER_MS = 1500,
};

static const TerrainRay probe = {{3, 10, 3}, {0, -1, 0}, 100};

static TerrainClient *make_hasty(TerrainClient *client)
{
    REQUIRE(client);
    terrain_set_heartbeat_timeout(client, TIMEOUT_MS);
    terrain_free(terrain_stats(client, NULL));
    return client;
}

static void expect_first_connection(TerrainClient *client)
{
    TerrainCounts *stats = terrain_stats(client, NULL);
    REQUIRE(stats);
    terrain_free(stats);
    assert_int_equal(terrain_traffic(client).connections, 1);
}

TEST(a_frozen_daemon_is_left_and_its_requests_are_sent_again)
{
    Daemon daemon = daemon_start("frozen", PLANE);
    TerrainClient *client = make_hasty(daemon_connect(&daemon));
    TerrainClient *once =
        make_hasty(terrain_connect(&(TerrainOptions){daemon.address, .no_reconnect = true}, NULL));
    TerrainClient *patient = make_hasty(daemon_connect(&daemon));
    terrain_set_heartbeat_timeout(patient, -1);
    assert_int_equal(terrain_wait_ms(patient), -1);
    process_pause(daemon.process);

    /* A loop that sleeps is woken in time. */
    TerrainEvent event;
    terrain_send_ray(client, &probe, NULL);
    while (terrain_socket(client) >= 0) {
        assert_in_range(terrain_wait_ms(client), 0, TIMEOUT_MS);
        wait_for_socket(client, terrain_wait_ms(client));
        assert_false(terrain_poll(client, 0, &event));
    }
    REQUIRE(terrain_poll(once, 30000, &event) && event.type == TERRAIN_EVENT_CLOSED);
    assert_contains(event.error.message, "silent");

    process_resume(daemon.process);
    REQUIRE(terrain_poll(client, 30000, &event) && event.type == TERRAIN_EVENT_RAY);
    terrain_free(event.result);
    assert_int_equal(terrain_traffic(client).connections, 2);
    assert_in_range(terrain_wait_ms(client), 0, TIMEOUT_MS);
    expect_first_connection(patient);
    terrain_close(client);
    terrain_close(once);
    terrain_close(patient);
    daemon_stop(&daemon);
}

TEST(silence_is_timed_by_default)
{
    Daemon daemon = daemon_start("default", PLANE);
    TerrainClient *client = daemon_connect(&daemon);
    assert_in_range(terrain_wait_ms(client), 0, DEFAULT_HEARTBEAT_TIMEOUT_MS);
    terrain_close(client);
    daemon_stop(&daemon);
}

TEST(a_full_queue_and_a_program_that_does_not_poll_are_no_failure)
{
    enum {
        MORE_THAN_IN_FLIGHT = 600
    };
    Daemon daemon = daemon_start("waiting", PLANE);
    TerrainClient *busy = make_hasty(daemon_connect(&daemon));
    TerrainClient *asleep = make_hasty(daemon_connect(&daemon));
    for (int i = 0; i < MORE_THAN_IN_FLIGHT; i++)
        terrain_send_ray(busy, &probe, &(TerrainRayOptions){.moment = {TERRAIN_AT_LEAST, 1}});
    assert_false(terrain_poll(busy, LONGER_MS, &(TerrainEvent){0}));

    TerrainClient *editor = daemon_connect_editor(&daemon);
    terrain_free(terrain_edit(
        editor, &(TerrainEdit){&(TerrainBrush){.shape.radius = 3}, .brush_count = 1}, NULL));
    expect_first_connection(busy);
    expect_first_connection(asleep);
    terrain_close(editor);
    terrain_close(busy);
    terrain_close(asleep);
    daemon_stop(&daemon);
}

TEST(a_pause_of_the_whole_machine_is_no_failure)
{
    Daemon daemon = daemon_start("paused", PLANE);
    TerrainClient *client = make_hasty(daemon_connect(&daemon));
    process_pause(daemon.process);
    assert_false(terrain_poll(client, 50, &(TerrainEvent){0}));
    sleep_ms(LONGER_MS);
    assert_false(terrain_poll(client, 0, &(TerrainEvent){0}));
    process_resume(daemon.process);
    expect_first_connection(client);
    terrain_close(client);
    daemon_stop(&daemon);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_frozen_daemon_is_left_and_its_requests_are_sent_again),
        cmocka_unit_test(silence_is_timed_by_default),
        cmocka_unit_test(a_full_queue_and_a_program_that_does_not_poll_are_no_failure),
        cmocka_unit_test(a_pause_of_the_whole_machine_is_no_failure),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
