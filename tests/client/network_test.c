/* Addresses, a game's own transport, and a client that does not wait for its daemon. */
#include <pthread.h>

#include "support/daemon.h"
#include "support/trickle.h"

#define PLANE "[world]\nsource = plane\n"

static const TerrainRay probe = {{3, 10, 3}, {0, -1, 0}, 100};

static TerrainEvent next_event(TerrainClient *client)
{
    TerrainEvent event;
    REQUIRE(terrain_poll(client, 30000, &event));
    return event;
}

static void expect_event(TerrainClient *client, TerrainEventType type)
{
    TerrainEvent event = next_event(client);
    while (event.type == TERRAIN_EVENT_OFFLINE && type != TERRAIN_EVENT_OFFLINE)
        event = next_event(client);
    EXPECT(event.type == type, "event %d is not %d: %s", event.type, type, event.error.message);
    terrain_free(event.result);
}

static void expect_refusal(const char *address, TerrainNetwork network, const char *part)
{
    TerrainError error;
    assert_null(terrain_open(&(TerrainOptions){.address = address}, &network, &error));
    assert_int_equal(error.code, TERRAIN_BAD_REQUEST);
    assert_contains(error.message, part);
}

TEST(a_wrong_option_is_refused_before_any_connection)
{
    const char *const addresses[] = {"", "tls://", "tls://localhost", "ws://localhost:1", "a:1/"};
    for (size_t i = 0; i < COUNT_OF(addresses); i++)
        expect_refusal(addresses[i], (TerrainNetwork){0}, "is not HOST:PORT or tls://HOST:PORT");
    expect_refusal("localhost:1", (TerrainNetwork){.ca_text = ""}, "does not begin with tls://");
    expect_refusal("localhost:1", (TerrainNetwork){.transport = &(TerrainTransport){0}}, "five");
}

TEST(a_games_own_transport_carries_everything_and_is_connected_again)
{
    Daemon daemon = daemon_start("own", PLANE);
    Trickle trickle;
    const TerrainTransport transport = trickle_start(&trickle, daemon.address, 7);
    TerrainError error;
    TerrainClient *client =
        terrain_connect_over(&(TerrainOptions){.address = "lobby/7"},
                             &(TerrainNetwork){.transport = &transport}, &error);
    EXPECT(client, "%s", error.message);
    assert_string_equal(trickle.asked_for, "lobby/7");
    assert_int_equal(terrain_socket(client), -1);

    trickle.send_failure = "the lobby closed";
    TerrainChunk *chunk = terrain_chunk(client, &(TerrainChunkQuery){.key.y = -1}, NULL);
    REQUIRE(chunk && chunk->triangle_count > 0);
    terrain_free(chunk);
    terrain_close(client);
    assert_true(trickle.connects == 2 && trickle.closes == 2);
    tcp_free(&trickle.tcp);
    daemon_stop(&daemon);
}

TEST(an_opened_client_waits_for_a_daemon_that_starts_later)
{
    enum {
        TOO_MANY = 140000
    };
    static TerrainRay rays[TOO_MANY];
    Daemon daemon = daemon_start("later", PLANE);
    daemon_stop(&daemon);
    TerrainClient *client = terrain_open(&(TerrainOptions){.address = daemon.address}, NULL, NULL);
    REQUIRE(client && !terrain_info(client) && terrain_hello(client).size == 0);
    terrain_send_rays(client, rays, TOO_MANY, NULL);
    terrain_send_view(client, &(TerrainView){.radius = 20});
    TerrainEvent event = next_event(client);
    assert_true(event.type == TERRAIN_EVENT_OFFLINE && !event.result);
    assert_contains(event.error.message, daemon.address);

    daemon_restart(&daemon, "later", PLANE);
    expect_event(client, TERRAIN_EVENT_CONNECTED);
    assert_string_equal(terrain_info(client)->role, "read");
    assert_int_equal(next_event(client).error.code, TERRAIN_TOO_LARGE);
    expect_event(client, TERRAIN_EVENT_DONE);
    size_t triangles = 0;
    for (bool settled = false; !settled; terrain_free(event.result)) {
        event = next_event(client);
        REQUIRE(event.type == TERRAIN_EVENT_COMMIT);
        settled = event.commit->settled;
        for (size_t i = 0; i < event.commit->added_count; i++)
            triangles += event.commit->added[i].triangle_count;
    }
    assert_true(terrain_traffic(client).bytes_received < triangles); /* in the lattice format */

    daemon_kill(&daemon);
    expect_event(client, TERRAIN_EVENT_OFFLINE);
    daemon_restart(&daemon, "later", PLANE);
    expect_event(client, TERRAIN_EVENT_CONNECTED);
    terrain_close(client);
    daemon_stop(&daemon);
}

static TerrainError last_error(TerrainOptions options)
{
    TerrainClient *client = terrain_open(&options, NULL, NULL);
    TerrainEvent event = {.type = TERRAIN_EVENT_OFFLINE};
    while (event.type == TERRAIN_EVENT_OFFLINE)
        event = next_event(client);
    assert_int_equal(event.type, TERRAIN_EVENT_CLOSED);
    terrain_close(client);
    return event.error;
}

TEST(an_opened_client_gives_up_on_a_wrong_token_and_after_its_timeout)
{
    Daemon daemon = daemon_start("refusing", PLANE);
    TerrainError error = last_error((TerrainOptions){daemon.address, "wrong", .timeout_ms = -1});
    assert_int_equal(error.code, TERRAIN_UNAUTHORIZED);
    daemon_stop(&daemon);
    error = last_error((TerrainOptions){daemon.address, .timeout_ms = 300});
    assert_int_equal(error.code, TERRAIN_DISCONNECTED);
    error = last_error((TerrainOptions){daemon.address, .timeout_ms = -1, .no_reconnect = true});
    assert_contains(error.message, "cannot connect");
}

static void *wake_soon(void *client)
{
    sleep_ms(50);
    terrain_wake(client);
    return NULL;
}

TEST(another_thread_can_end_a_poll_but_not_a_blocking_call)
{
    Daemon daemon = daemon_start("wake", PLANE);
    TerrainClient *client = terrain_open(&(TerrainOptions){.address = daemon.address}, NULL, NULL);
    expect_event(client, TERRAIN_EVENT_CONNECTED);
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, wake_soon, client) == 0);
    assert_false(terrain_poll(client, -1, &(TerrainEvent){0}));
    pthread_join(thread, NULL);

    for (int i = 0; i < 1000; i++)
        terrain_wake(client);
    TerrainRayResult *ray = terrain_ray(client, &probe, NULL, NULL);
    REQUIRE(ray && ray->hit);
    terrain_free(ray);
    assert_false(terrain_poll(client, -1, &(TerrainEvent){0}));
    terrain_send_ray(client, &probe, NULL);
    expect_event(client, TERRAIN_EVENT_RAY);
    terrain_close(client);
    daemon_stop(&daemon);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_wrong_option_is_refused_before_any_connection),
        cmocka_unit_test(a_games_own_transport_carries_everything_and_is_connected_again),
        cmocka_unit_test(an_opened_client_waits_for_a_daemon_that_starts_later),
        cmocka_unit_test(an_opened_client_gives_up_on_a_wrong_token_and_after_its_timeout),
        cmocka_unit_test(another_thread_can_end_a_poll_but_not_a_blocking_call),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
