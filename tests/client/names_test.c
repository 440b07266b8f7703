/* Calls by name, against a real daemon. */
#include "support/daemon.h"
#include "wire/pack.h"

#define PLANE "[world]\nsource = plane\n[plane]\nheight = 1.5\n"

/* A result, read back. Free it with msgpack_unpacked_destroy(). */
static msgpack_unpacked unpack(TerrainBytes bytes)
{
    msgpack_unpacked value;
    size_t offset = 0;
    msgpack_unpacked_init(&value);
    REQUIRE(msgpack_unpack_next(&value, (const char *)bytes.data, bytes.size, &offset) ==
            MSGPACK_UNPACK_SUCCESS);
    assert_int_equal(offset, bytes.size);
    return value;
}

static int64_t integer_at(TerrainBytes bytes, const char *key)
{
    msgpack_unpacked map = unpack(bytes);
    int64_t integer;
    REQUIRE(value_integer(value_get(&map.data, key), &integer));
    msgpack_unpacked_destroy(&map);
    return integer;
}

/* Frees the result. */
static int64_t revision_of(TerrainBytes *result)
{
    REQUIRE(result);
    const int64_t revision = integer_at(*result, "revision");
    terrain_free(result);
    return revision;
}

/* These build their arguments here, and each call replaces the last. */
static Buffer written;

static MapWriter begin_arguments(void)
{
    written.size = 0;
    return map_begin(&written);
}

static TerrainBytes end_arguments(const MapWriter *map)
{
    map_end(map);
    return (TerrainBytes){written.data, written.size};
}

/* With a `key`, it also has that count. */
static TerrainBytes height_at_origin(const char *key, int64_t count)
{
    MapWriter map = begin_arguments();
    if (key) {
        map_key(&map, key);
        pack_int(&written, count);
    }
    map_key(&map, "points");
    pack_array(&written, 1);
    pack_doubles(&written, (double[]){0, 0}, 2);
    return end_arguments(&map);
}

static TerrainBytes dig_at_origin(bool is_dry)
{
    MapWriter map = begin_arguments();
    map_key(&map, "id");
    pack_nil(&written);
    map_key(&map, "dry_run");
    pack_bool(&written, is_dry);
    map_key(&map, "brushes");
    pack_array(&written, 1);
    MapWriter brush = map_begin(&written);
    map_key(&brush, "op");
    pack_string(&written, "subtract");
    map_key(&brush, "kind");
    pack_string(&written, "sphere");
    map_key(&brush, "center");
    pack_doubles(&written, (double[]){0, 0, 0}, 3);
    map_key(&brush, "radius");
    pack_int(&written, 4);
    map_end(&brush);
    return end_arguments(&map);
}

TEST(a_call_gives_the_daemons_result_or_its_error)
{
    Daemon daemon = daemon_start("results", PLANE);
    TerrainClient *client = daemon_connect(&daemon);
    assert_int_equal(integer_at(terrain_hello(client), "max_lod"), 12);

    TerrainError error;
    TerrainBytes *result = terrain_call(client, "height", height_at_origin(NULL, 0), &error);
    EXPECT(result, "%s", error.message);
    msgpack_unpacked map = unpack(*result);
    double height;
    REQUIRE(value_numbers(value_get(&map.data, "heights"), &height, 1) && height == 1.5);
    msgpack_unpacked_destroy(&map);
    terrain_free(result);

    const TerrainRequest request = terrain_send_call(client, "stats", (TerrainBytes){0});
    TerrainEvent event;
    REQUIRE(terrain_poll(client, 30000, &event) && event.type == TERRAIN_EVENT_RESULT);
    assert_true(event.request == request && event.bytes->size > 100);
    terrain_free(event.result);

    assert_null(terrain_call(client, "teleport", (TerrainBytes){0}, &error));
    assert_int_equal(error.code, TERRAIN_UNKNOWN_METHOD);
    assert_null(terrain_call(client, "height", height_at_origin("min_revision", -1), &error));
    assert_contains(error.message, "min_revision");
    assert_null(terrain_call(client, "edit", dig_at_origin(false), &error));
    assert_int_equal(error.code, TERRAIN_UNAUTHORIZED);
    terrain_close(client);
    daemon_stop(&daemon);
}

TEST(broken_arguments_and_methods_with_state_never_reach_the_daemon)
{
    Daemon daemon = daemon_start("refused", PLANE);
    TerrainClient *client = daemon_connect(&daemon);
    const uint64_t sent = terrain_traffic(client).bytes_sent;
    TerrainError error;
    const TerrainBytes whole = height_at_origin(NULL, 0);
    for (size_t size = 1; size < whole.size; size++) {
        assert_null(terrain_call(client, "height", (TerrainBytes){whole.data, size}, &error));
        assert_contains(error.message, "one MessagePack map");
    }
    const char *const broken[] = {"\x80\x80", "\x90", "\xc1", "\xdf\xff\xff\xff\xff"};
    for (size_t i = 0; i < COUNT_OF(broken); i++) {
        const TerrainBytes bytes = {(const uint8_t *)broken[i], strlen(broken[i])};
        assert_null(terrain_call(client, "height", bytes, &error));
        assert_int_equal(error.code, TERRAIN_BAD_REQUEST);
    }
    assert_null(terrain_call(client, "view", (TerrainBytes){0}, &error));
    assert_contains(error.message, "typed call");
    assert_true(terrain_traffic(client).bytes_sent < sent + 64); /* it asked for heartbeats */
    assert_int_equal(revision_of(terrain_call(client, "height", whole, NULL)), 0);
    assert_int_equal(terrain_traffic(client).connections, 1);
    terrain_close(client);
    daemon_stop(&daemon);
}

TEST(an_edit_whose_reply_is_lost_applies_once_and_reads_keep_their_moment)
{
    Daemon daemon = daemon_start("retry", PLANE);
    TerrainClient *client = daemon_connect_editor(&daemon);
    assert_int_equal(revision_of(terrain_call(client, "edit", dig_at_origin(true), NULL)), 0);

    terrain_send_call(client, "edit", dig_at_origin(false));
    process_pause(daemon.process);
    TerrainEvent event;
    assert_false(terrain_poll(client, 0, &event));
    process_resume(daemon.process);
    lose_reply(client, "added");
    REQUIRE(terrain_poll(client, 30000, &event) && event.type == TERRAIN_EVENT_RESULT);
    assert_int_equal(revision_of(event.bytes), 1);
    assert_int_equal(terrain_traffic(client).connections, 2);
    assert_int_equal(
        revision_of(terrain_call(client, "height", height_at_origin("at_revision", 0), NULL)), 0);

    terrain_send_call(client, "height", height_at_origin("min_revision", 2));
    assert_false(terrain_poll(client, 50, &event));
    assert_int_equal(revision_of(terrain_call(client, "edit", dig_at_origin(false), NULL)), 2);
    REQUIRE(terrain_poll(client, 30000, &event) && event.type == TERRAIN_EVENT_RESULT);
    assert_int_equal(revision_of(event.bytes), 2);
    terrain_close(client);
    daemon_stop(&daemon);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_call_gives_the_daemons_result_or_its_error),
        cmocka_unit_test(broken_arguments_and_methods_with_state_never_reach_the_daemon),
        cmocka_unit_test(an_edit_whose_reply_is_lost_applies_once_and_reads_keep_their_moment),
    };
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    buffer_free(&written);
    return failures;
}
