/* Views of a real daemon, through libterrain's commits. */

#include "client/vector.h"
#include "support/daemon.h"
#include "support/viewer.h"

#define RADIUS 250

static void apply(Viewer *viewer, const TerrainCommit *commit)
{
    REQUIRE(!commit->error);
    for (size_t i = 0; i < commit->removed_count; i++)
        viewer_remove(viewer, key_from_public(commit->removed[i]));
    for (size_t i = 0; i < commit->added_count; i++) {
        const TerrainChunk *chunk = &commit->added[i];
        Mesh *mesh = mesh_create(chunk->vertex_count, chunk->triangle_count, 0);
        REQUIRE(mesh && chunk->revision <= commit->revision);
        memcpy(mesh->positions, chunk->positions, chunk->vertex_count * sizeof(uint16_t[3]));
        mesh_set_indices(mesh, 0, chunk->indices, (size_t)chunk->triangle_count * 3);
        viewer_add(viewer, key_from_public(chunk->key), chunk->mask,
                   strtoull(chunk->etag, NULL, 16), mesh);
        free(mesh);
    }
    TerrainVec3 at = commit->position;
    assert_whole(viewer, vec3(at.x, at.y, at.z), RADIUS, commit->fine_radius);
}

/* Applies one commit. Returns whether the view has settled at this position and revision. */
static bool take_commit(TerrainClient *client, Viewer *viewer, int timeout_ms, TerrainVec3 position,
                        uint64_t revision)
{
    TerrainEvent event = {.type = TERRAIN_EVENT_DONE};
    while (event.type == TERRAIN_EVENT_DONE) {
        bool came = terrain_poll(client, timeout_ms, &event);
        REQUIRE(came || timeout_ms == 0);
        if (!came)
            return false;
    }
    REQUIRE(event.type == TERRAIN_EVENT_COMMIT);
    const TerrainCommit *commit = event.commit;
    apply(viewer, commit);
    bool is_last =
        commit->settled && commit->position.x == position.x && commit->revision >= revision;
    terrain_free(event.result);
    return is_last;
}

static void assert_current(TerrainClient *client, const Viewer *viewer)
{
    REQUIRE(viewer->chunks.size > 0);
    for (size_t i = 0; i < BUFFER_COUNT(&viewer->chunks, HeldChunk); i++) {
        const HeldChunk *held = &BUFFER_ITEMS(&viewer->chunks, HeldChunk)[i];
        const int32_t *at = held->key.at;
        TerrainChunk *chunk = terrain_chunk(
            client,
            &(TerrainChunkQuery){.key = {held->key.lod, at[0], at[1], at[2]}, .mask = held->mask},
            NULL);
        REQUIRE(chunk && strtoull(chunk->etag, NULL, 16) == held->etag);
        terrain_free(chunk);
    }
}

TEST(every_commit_is_whole_for_quick_slow_and_rationed_readers)
{
    enum {
        QUICK,
        SLOW,
        RATIONED,
        READERS
    };
    Daemon daemon =
        daemon_start("views", "[server]\ncache = 8MiB\n[noise]\namplitude = 15\ncaves = false\n");
    TerrainClient *editor = daemon_connect_editor(&daemon);
    TerrainClient *clients[READERS];
    Viewer viewers[READERS] = {0};
    for (int i = 0; i < READERS; i++)
        clients[i] = daemon_connect(&daemon);

    Random random = random_seeded(1);
    TerrainView view = {.radius = RADIUS, .near = 24, .id = 7};
    uint64_t revision = 0;
    for (int round = 0; round < 60; round++) {
        Vec3 stride = random_in_cube(&random, round % 13 == 5 ? 4000 : 15);
        view.position = (TerrainVec3){view.position.x + stride.x, 0, view.position.z + stride.z};
        TerrainBrush brush = {.op = round % 2 ? TERRAIN_ADD : TERRAIN_SUBTRACT,
                              .shape = {.center = view.position, .radius = 7}};
        brush.shape.center.x += random_between(&random, -60, 60);
        TerrainEditResult *edit = terrain_edit(editor, &(TerrainEdit){.brushes = &brush, 1}, NULL);
        REQUIRE(edit);
        revision = edit->revision;
        terrain_free(edit);
        for (int i = 0; i < READERS; i++) {
            view.max_rate = i == RATIONED ? 5e6 : 0;
            terrain_send_view(clients[i], &view);
            for (int turn = 0; turn < (i == SLOW ? round % 8 == 0 : 3) && round < 59; turn++)
                take_commit(clients[i], &viewers[i], 0, view.position, revision);
        }
        sleep_ms(5);
    }
    for (int i = 0; i < READERS; i++) {
        while (!take_commit(clients[i], &viewers[i], 60000, view.position, revision)) {
        }
        assert_current(editor, &viewers[i]);
        viewer_free(&viewers[i]);
        terrain_close(clients[i]);
    }
    terrain_close(editor);
    daemon_stop(&daemon);
}

static void settle(TerrainClient *client, Viewer *viewer, TerrainVec3 position, uint64_t revision)
{
    while (!take_commit(client, viewer, 60000, position, revision)) {
    }
    assert_current(client, viewer);
}

static TerrainRequest send_dig(TerrainClient *client, double x)
{
    TerrainBrush brush = {TERRAIN_SUBTRACT, .shape = {.center.x = x, .radius = 9}};
    return terrain_send_edit(client, &(TerrainEdit){&brush, .brush_count = 1});
}

static TerrainEvent next_event(TerrainClient *client, TerrainEventType type)
{
    TerrainEvent event;
    REQUIRE(terrain_poll(client, 60000, &event));
    assert_int_equal(event.type, type);
    return event;
}

static void expect_change(TerrainClient *client, uint64_t revision)
{
    TerrainEvent event = next_event(client, TERRAIN_EVENT_CHANGED);
    assert_int_equal(event.change->revision, revision);
    terrain_free(event.result);
}

TEST(after_a_crash_an_edit_applies_once_and_a_view_and_a_watch_resume)
{
    const char *config = "[noise]\namplitude = 15\ncaves = false\n";
    Daemon daemon = daemon_start("resume", config);
    TerrainClient *editor = daemon_connect_editor(&daemon);
    TerrainClient *player = daemon_connect(&daemon);
    TerrainClient *watcher = daemon_connect(&daemon);
    Viewer viewer = {0};
    TerrainView view = {.radius = RADIUS};
    REQUIRE(terrain_watch(watcher, &(TerrainWatch){.box = {{-99, -99, -99}, {99, 99, 99}}}, NULL));
    REQUIRE(terrain_view(player, &view, NULL));
    settle(player, &viewer, view.position, 0);
    const uint64_t first_load = terrain_traffic(player).bytes_received;

    /* The first is applied, and its reply is lost. The second never arrives. */
    TerrainRequest digs[2] = {send_dig(editor, 0)};
    process_pause(daemon.process);
    assert_false(terrain_poll(editor, 0, &(TerrainEvent){0}));
    process_resume(daemon.process);
    lose_reply(editor, "added");
    expect_change(watcher, 1);
    daemon_kill(&daemon);
    digs[1] = send_dig(editor, 20);
    view.position.x = 3;
    terrain_send_view(player, &view);
    daemon_restart(&daemon, "resume", config);
    for (uint64_t i = 0; i < 2; i++) {
        TerrainEvent event = next_event(editor, TERRAIN_EVENT_EDIT);
        assert_true(event.request == digs[i] && event.edit->revision == i + 1);
        terrain_free(event.result);
    }
    expect_change(watcher, 2);
    while (!take_commit(player, &viewer, 60000, view.position, 2)) {
    }
    assert_true(terrain_traffic(player).bytes_received - first_load < first_load / 3);
    assert_current(player, &viewer);

    /* In another epoch, revisions start again and any chunk may have changed. */
    daemon_kill(&daemon);
    daemon_restart(&daemon, "another", "[world]\nsource = plane\n");
    expect_change(watcher, 0);
    settle(player, &viewer, view.position, 0);
    assert_string_not_equal(terrain_info(player)->epoch, terrain_info(editor)->epoch);
    viewer_free(&viewer);
    terrain_close(editor);
    terrain_close(player);
    terrain_close(watcher);
    daemon_stop(&daemon);
}

/* The daemon comes back with another config, as it does under --watch. */
static void change_config(Daemon *daemon, const char *config)
{
    daemon_kill(daemon);
    daemon_restart(daemon, "changing", config);
}

/* Returns how many chunks came before the view settled. Each must be placed by `cell_size`. */
static size_t count_added(TerrainClient *client, double cell_size)
{
    size_t count = 0;
    for (bool settled = false; !settled;) {
        TerrainEvent event = next_event(client, TERRAIN_EVENT_COMMIT);
        for (size_t i = 0; i < event.commit->added_count; i++, count++)
            assert_true(event.commit->added[i].unit == cell_size / CELL_UNITS);
        settled = event.commit->settled;
        terrain_free(event.result);
    }
    return count;
}

TEST(a_client_keeps_nothing_of_a_config_that_has_changed)
{
    for (int is_lattice = 0; is_lattice < 2; is_lattice++) {
        Daemon daemon = daemon_start("changing", "[noise]\namplitude = 15\n");
        TerrainClient *editor = daemon_connect_editor(&daemon);
        TerrainClient *player = daemon_connect(&daemon);
        terrain_set_lattice(player, is_lattice);
        Viewer viewer = {0};
        TerrainView view = {.radius = RADIUS, .near = 24};
        REQUIRE(terrain_view(player, &view, NULL));
        settle(player, &viewer, view.position, 0);

        change_config(&daemon, "[noise]\namplitude = 15\n[world]\ntransition_width = 0.5\n");
        settle(player, &viewer, view.position, 0);
        change_config(&daemon, "[noise]\namplitude = 15\n[world]\ntransition_width = 0.5\n"
                               "[material.rock]\ncolor = 1 2 3\n");
        settle(player, &viewer, view.position, 0);
        assert_int_equal(terrain_info(player)->materials[0].color[2], 3);

        /* Other ground comes coarse first. */
        change_config(&daemon, PLANE_WORLD(0.5));
        assert_false(take_commit(player, &viewer, 60000, view.position, 0));
        assert_current(player, &viewer);
        viewer_free(&viewer);
        terrain_close(player);

        const TerrainRequest dig = send_dig(editor, 0);
        TerrainEvent event = next_event(editor, TERRAIN_EVENT_ERROR);
        assert_true(event.request == dig && event.error.code == TERRAIN_CONFLICT);
        terrain_free(event.result);

        /* This chunk has the same etag at both cell sizes. */
        terrain_set_lattice(editor, is_lattice);
        REQUIRE(terrain_view(editor, &(TerrainView){{22, 22, 22}, .radius = 2}, NULL));
        assert_int_equal(count_added(editor, 1), 1);
        change_config(&daemon, "[world]\nsource = plane\ncell_size = 2\n[plane]\nheight = 1\n");
        assert_int_equal(count_added(editor, 2), 1);
        terrain_close(editor);
        daemon_stop(&daemon);
    }
}

TEST(other_formats_come_as_bytes)
{
    Daemon daemon = daemon_start("formats", PLANE_WORLD(0.5));
    TerrainClient *client = daemon_connect(&daemon);
    TerrainChunk *glb = terrain_chunk(client, &(TerrainChunkQuery){.format = TERRAIN_GLB}, NULL);
    REQUIRE(glb && !glb->positions && memcmp(glb->data.data, "glTF", 4) == 0);

    TerrainEvent event;
    REQUIRE(terrain_view(client, &(TerrainView){{9, 9, 9}, .radius = 2, .format = TERRAIN_MESHOPT},
                         NULL));
    REQUIRE(terrain_poll(client, 30000, &event) && event.commit->added_count == 1);
    assert_true(event.commit->added->data.size > 0 && event.commit->added->index_data.size > 0);
    terrain_free(event.result);
    terrain_free(glb);
    terrain_close(client);
    daemon_stop(&daemon);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_commit_is_whole_for_quick_slow_and_rationed_readers),
        cmocka_unit_test(after_a_crash_an_edit_applies_once_and_a_view_and_a_watch_resume),
        cmocka_unit_test(a_client_keeps_nothing_of_a_config_that_has_changed),
        cmocka_unit_test(other_formats_come_as_bytes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
