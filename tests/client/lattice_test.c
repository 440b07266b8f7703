/* libterrain in the lattice format, beside what a real daemon serves in `packed`. */
#include <xxhash.h>

#include "client/vector.h"
#include "core/chunk_table.h"
#include "support/relay.h"
#include "support/viewer.h"

#define RADIUS 200
#define WORLD "[noise]\namplitude = 25\n"

/* The last mesh that the player was given for a key. */
typedef struct Given {
    ChunkKey key;
    const TerrainChunk *chunk;
    bool is_held;
    bool is_checked; /* its etag is the daemon's at the player's revision */
} Given;

typedef struct Player {
    Daemon daemon;
    Relay relay;
    TerrainClient *client; /* through the relay */
    TerrainClient *editor; /* straight to the daemon, and in `packed` */
    TerrainView view;
    uint64_t edited; /* the latest revision */

    Viewer viewer;
    ChunkTable given;
    Buffer commits; /* of TerrainCommit *, which `given` points into */
    uint64_t revision;
    double fine_radius;
    size_t added, returning, unchanged;
} Player;

static void join(Player *player, const char *name)
{
    *player = (Player){.daemon = daemon_start(name, WORLD),
                       .given.entry_size = sizeof(Given),
                       .view = {.radius = RADIUS, .near = 24, .id = 7}};
    relay_start(&player->relay, &player->daemon);
    player->client = terrain_connect(&(TerrainOptions){.address = player->relay.address}, NULL);
    REQUIRE(player->client);
    player->editor = daemon_connect_editor(&player->daemon);
    terrain_set_lattice(player->editor, false);
}

static void leave(Player *player)
{
    for (size_t i = 0; i < BUFFER_COUNT(&player->commits, void *); i++)
        terrain_free(BUFFER_ITEMS(&player->commits, void *)[i]);
    buffer_free(&player->commits);
    chunk_table_free(&player->given);
    viewer_free(&player->viewer);
    terrain_close(player->client);
    terrain_close(player->editor);
    relay_stop(&player->relay);
    daemon_stop(&player->daemon);
}

/* Hashes the triangles that have a vertex within the radius, in any order. */
static uint64_t hash_triangles(const TerrainChunk *chunk, TerrainVec3 center, double radius)
{
    uint64_t sum = 0;
    for (size_t triangle = 0; triangle < chunk->triangle_count; triangle++) {
        uint8_t corners[3][9];
        bool is_within = false;
        for (size_t i = 0; i < 3; i++) {
            const size_t vertex = chunk->indices[3 * triangle + i];
            const Vec3 at = from_public(terrain_chunk_position(chunk, (uint32_t)vertex));
            is_within |= vec3_length(vec3_sub(at, from_public(center))) < radius;
            memcpy(corners[i], &chunk->positions[3 * vertex], 6);
            memcpy(corners[i] + 6, &chunk->normals[2 * vertex], 2);
            corners[i][8] = chunk->materials[vertex];
        }
        sum += is_within ? XXH3_64bits(corners, sizeof corners) : 0;
    }
    return sum;
}

static void assert_served(Player *player, Given *given, const TerrainCommit *commit, bool is_new)
{
    const TerrainChunk *held = given->chunk;
    const TerrainChunkQuery query = {held->key, held->mask, is_new ? NULL : held->etag,
                                     .moment = {TERRAIN_EXACTLY, commit->revision},
                                     held->indices ? TERRAIN_PACKED : TERRAIN_MESHOPT};
    TerrainError error;
    TerrainChunk *served = terrain_chunk(player->editor, &query, &error);
    EXPECT(served, "%s", error.message);
    given->is_checked = strcmp(served->etag, held->etag) == 0;
    /* A chunk at the rim may lack transition cells outside the radius, and so have another etag. */
    REQUIRE(given->is_checked || (held->mask && held->indices));
    const double radius = given->is_checked ? INFINITY : RADIUS;
    if (served->indices) {
        assert_int_equal(hash_triangles(held, commit->position, radius),
                         hash_triangles(served, commit->position, radius));
    }
    terrain_free(served);
}

static void add(Player *player, const TerrainChunk *chunk, const TerrainCommit *commit)
{
    Given *given = chunk_table_get(&player->given, key_from_public(chunk->key));
    REQUIRE(given);
    if (chunk->is_returning || chunk->unchanged)
        REQUIRE(given->chunk && strcmp(given->chunk->etag, chunk->etag) == 0);
    REQUIRE(!chunk->unchanged || !chunk->positions);
    player->added++;
    player->returning += chunk->is_returning;
    player->unchanged += chunk->unchanged;
    given->chunk = chunk = chunk->unchanged ? given->chunk : chunk;
    given->is_held = true;
    assert_served(player, given, commit, true);

    /* The viewer needs arrays, so for meshopt it takes those of the same chunk in `packed`. */
    const TerrainChunkQuery query = {chunk->key, chunk->mask,
                                     .moment = {TERRAIN_EXACTLY, commit->revision}};
    TerrainChunk *packed = chunk->indices ? NULL : terrain_chunk(player->editor, &query, NULL);
    chunk = packed ? packed : chunk;
    Mesh *mesh = mesh_create(chunk->vertex_count, chunk->triangle_count, 0);
    REQUIRE(mesh && chunk->indices);
    memcpy(mesh->positions, chunk->positions, chunk->vertex_count * sizeof(uint16_t[3]));
    mesh_set_indices(mesh, 0, chunk->indices, (size_t)chunk->triangle_count * 3);
    viewer_add(&player->viewer, given->key, chunk->mask, 0, mesh);
    free(mesh);
    terrain_free(packed);
}

static void apply(Player *player, const TerrainCommit *commit)
{
    EXPECT(!commit->error, "%s", commit->error->message);
    REQUIRE(commit->id == player->view.id && commit->revision >= player->revision);
    for (size_t i = 0; i < player->given.count && commit->revision != player->revision; i++)
        ((Given *)chunk_table_at(&player->given, i))->is_checked = false;
    player->revision = commit->revision;
    player->fine_radius = commit->fine_radius;
    for (size_t i = 0; i < commit->removed_count; i++) {
        if (viewer_remove(&player->viewer, key_from_public(commit->removed[i])))
            ((Given *)chunk_table_find(&player->given, key_from_public(commit->removed[i])))
                ->is_held = false;
    }
    for (size_t i = 0; i < commit->added_count; i++)
        add(player, &commit->added[i], commit);
    for (size_t i = 0; i < player->given.count; i++) {
        Given *given = chunk_table_at(&player->given, i);
        if (given->is_held && !given->is_checked)
            assert_served(player, given, commit, false);
    }
    assert_whole(&player->viewer, from_public(commit->position), RADIUS, commit->fine_radius);
}

/* Returns the commit that it applied, or NULL if none came in time. */
static const TerrainCommit *take_commit(Player *player, int timeout_ms)
{
    TerrainEvent event = {.type = TERRAIN_EVENT_DONE};
    while (event.type == TERRAIN_EVENT_DONE) {
        if (!terrain_poll(player->client, timeout_ms, &event))
            return NULL;
    }
    EXPECT(event.type == TERRAIN_EVENT_COMMIT, "%s", event.error.message);
    REQUIRE(BUFFER_PUSH(&player->commits, event.result));
    apply(player, event.commit);
    return event.commit;
}

/* Takes commits until the view has settled at its position, and returns how many there were. */
static int settle(Player *player)
{
    for (int count = 1;; count++) {
        const TerrainCommit *commit = take_commit(player, 30000);
        REQUIRE(commit);
        if (commit->settled && commit->position.x == player->view.position.x &&
            commit->revision >= player->edited)
            return count;
    }
}

/* Returns the bytes that it took. */
static uint64_t settle_at(Player *player, double x)
{
    const uint64_t before = terrain_traffic(player->client).bytes_received;
    player->view.position.x = x;
    player->added = player->returning = player->unchanged = 0;
    terrain_send_view(player->client, &player->view);
    settle(player);
    return terrain_traffic(player->client).bytes_received - before;
}

static void edit_nearby(Player *player, Random *random)
{
    const Vec3 at = vec3_add(from_public(player->view.position), random_in_cube(random, 40));
    TerrainBrush brush = {
        random_int(random, 0, 1) ? TERRAIN_ADD : TERRAIN_SUBTRACT,
        .shape = {.center = to_public(at), .radius = random_between(random, 1, 14)}};
    TerrainEditResult *edit =
        terrain_edit(player->editor, &(TerrainEdit){.brushes = &brush, 1}, NULL);
    REQUIRE(edit);
    player->edited = edit->revision;
    terrain_free(edit);
}

static void disturb(Player *player, Random *random, int round)
{
    if (round % 4 == 1)
        player->relay.damage = (Damage)random_int(random, DAMAGE_NONE + 1, DAMAGE_COUNT - 1);
    if (round % 9 == 8)
        relay_cut(&player->relay, &player->daemon);
    if (round % 7 == 0)
        terrain_set_kept_chunks(player->client,
                                (uint32_t[]){0, 3, 40, 9999}[random_int(random, 0, 3)]);
    player->view.format = random_int(random, 0, 11) ? TERRAIN_PACKED : TERRAIN_MESHOPT;
    player->view.max_rate = random_int(random, 0, 3) ? 0 : 2e6;
    terrain_set_lattice(player->client, random_int(random, 0, 11) > 0);
}

TEST(every_commit_has_the_triangles_of_packed_whatever_happens)
{
    Player player;
    join(&player, "property");
    Random random = random_seeded(1);
    TerrainVec3 *position = &player.view.position;
    for (int round = 0; round < 60; round++) {
        const Vec3 stride = random_in_cube(&random, round % 17 == 11 ? 4000 : 30);
        *position = (TerrainVec3){position->x + stride.x, stride.y / 200, position->z + stride.z};
        disturb(&player, &random, round);
        terrain_send_view(player.client, &player.view);
        for (int edits = random_int(&random, 0, 2); edits > 0; edits--)
            edit_nearby(&player, &random);
        /* In some rounds the player reads nothing, and so falls behind. */
        for (int turns = random_int(&random, -2, 6); turns > 0; turns--)
            take_commit(&player, 10);
        if (round % 10 == 5) {
            player.relay.damage = DAMAGE_NONE;
            settle_at(&player, position->x + 1);
        }
    }
    player.relay.damage = DAMAGE_NONE;
    settle_at(&player, position->x + 1);
    assert_true(player.relay.damaged > 0 && terrain_traffic(player.client).connections > 1);
    leave(&player);
}

TEST(chunks_that_were_left_behind_return_for_few_bytes)
{
    Player player;
    join(&player, "returning");
    const uint64_t first_load = settle_at(&player, 0);
    assert_int_equal(player.returning, 0);
    settle_at(&player, 150);
    assert_true(settle_at(&player, 0) < first_load / 10);
    assert_true(player.returning > 0);

    terrain_set_kept_chunks(player.client, 0);
    settle_at(&player, 3000);
    assert_true(settle_at(&player, 0) > first_load / 2);
    leave(&player);
}

TEST(a_view_resumes_on_another_daemon_from_what_it_stores)
{
    Player player;
    join(&player, "first");
    const uint64_t first_load = settle_at(&player, 0);
    Daemon other = daemon_start("second", WORLD);
    relay_cut(&player.relay, &other);
    assert_true(settle_at(&player, 0.01) < first_load / 4);
    assert_int_equal(player.added, 0);
    assert_int_equal(terrain_traffic(player.client).connections, 2);
    leave(&player);
    daemon_stop(&other);
}

TEST(a_damaged_view_recovers_without_turning_coarse)
{
    for (Damage damage = DAMAGE_NONE + 1; damage < DAMAGE_COUNT; damage++) {
        Player player;
        join(&player, "recovery");
        settle_at(&player, 0);
        player.relay.damage = damage;
        player.view.position.x = 40;
        terrain_send_view(player.client, &player.view);
        /* A loss shows only at the next commit, which this move brings. */
        while (player.relay.damaged == 0)
            take_commit(&player, 1);
        player.view.position.x = 41;
        terrain_send_view(player.client, &player.view);
        const TerrainCommit *commit;
        do {
            REQUIRE((commit = take_commit(&player, 30000)));
            assert_true(commit->added_count == 0 || commit->fine_radius > 0);
        } while (!commit->settled || commit->position.x != 41);
        const int messages = player.relay.lattice_messages;
        settle_at(&player, 90);
        assert_true(player.relay.lattice_messages > messages);
        leave(&player);
    }
}

TEST(a_view_that_is_always_damaged_goes_on_in_packed)
{
    Player player;
    join(&player, "fallback");
    player.relay.keeps_damaging = true;
    player.relay.damage = DAMAGE_FIRST_BYTE;
    settle_at(&player, 0);
    const int messages = player.relay.lattice_messages;
    settle_at(&player, 60);
    assert_true(messages >= 3 && player.relay.lattice_messages == messages && player.added > 0);
    leave(&player);
}

TEST(requests_in_flight_go_on_in_packed_if_the_next_daemon_lacks_the_format)
{
    Player player;
    join(&player, "older");
    settle_at(&player, 0);
    const int messages = player.relay.lattice_messages;
    player.relay.hides_lattice = true;
    relay_cut(&player.relay, &player.daemon);
    player.view.position.x = 50;
    terrain_send_view(player.client, &player.view);
    TerrainChunk *chunk = terrain_chunk(player.client, &(TerrainChunkQuery){.key.lod = 4}, NULL);
    REQUIRE(chunk && chunk->indices && chunk->triangle_count > 0);
    settle(&player);
    assert_int_equal(terrain_info(player.client)->lattice, 0);
    assert_int_equal(player.relay.lattice_messages, messages);
    terrain_free(chunk);
    leave(&player);
}

TEST(chunks_in_a_programs_own_list_come_as_unchanged_in_one_commit)
{
    Player player;
    join(&player, "have");
    settle_at(&player, 0);
    Buffer etags = {0};
    for (size_t i = 0; i < player.given.count; i++) {
        const Given *given = chunk_table_at(&player.given, i);
        if (given->is_held)
            BUFFER_PUSH(&etags, given->chunk->etag);
    }
    player.view.radius = 0;
    terrain_send_view(player.client, &player.view);
    TerrainEvent event;
    for (size_t held = BUFFER_COUNT(&etags, char *); held > 0; terrain_free(event.result)) {
        REQUIRE(terrain_poll(player.client, 30000, &event));
        held -= event.type == TERRAIN_EVENT_COMMIT ? event.commit->removed_count : 0;
    }
    viewer_free(&player.viewer);
    player.viewer = (Viewer){0};

    player.view.radius = RADIUS;
    player.view.have = BUFFER_ITEMS(&etags, const char *);
    player.view.have_count = BUFFER_COUNT(&etags, const char *);
    player.added = 0;
    terrain_send_view(player.client, &player.view);
    assert_int_equal(settle(&player), 1);
    assert_true(player.unchanged == player.added && player.added == player.view.have_count);
    buffer_free(&etags);
    leave(&player);
}

TEST(a_chunk_is_that_of_packed_even_if_its_data_is_damaged)
{
    Player player;
    join(&player, "chunks");
    Random random = random_seeded(2);
    for (int i = 0; i < 60; i++) {
        if (i == 30)
            player.relay.damage = DAMAGE_FIRST_BYTE;
        const TerrainChunkQuery query = {{i % 4, i, random_int(&random, -2, 1), 0},
                                         .mask = i % 4 ? (unsigned)random_int(&random, 0, 63) : 0};
        TerrainChunk *decoded = terrain_chunk(player.client, &query, NULL);
        TerrainChunk *packed = terrain_chunk(player.editor, &query, NULL);
        REQUIRE(decoded && packed && decoded->indices && !decoded->data.data);
        assert_string_equal(decoded->etag, packed->etag);
        assert_int_equal(decoded->vertex_count, packed->vertex_count);
        assert_int_equal(hash_triangles(decoded, decoded->corner, INFINITY),
                         hash_triangles(packed, packed->corner, INFINITY));
        terrain_free(decoded);
        terrain_free(packed);
    }
    assert_true(player.relay.damaged == 1 && player.relay.lattice_messages > 10);
    leave(&player);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_chunk_is_that_of_packed_even_if_its_data_is_damaged),
        cmocka_unit_test(chunks_that_were_left_behind_return_for_few_bytes),
        cmocka_unit_test(a_view_resumes_on_another_daemon_from_what_it_stores),
        cmocka_unit_test(a_damaged_view_recovers_without_turning_coarse),
        cmocka_unit_test(a_view_that_is_always_damaged_goes_on_in_packed),
        cmocka_unit_test(requests_in_flight_go_on_in_packed_if_the_next_daemon_lacks_the_format),
        cmocka_unit_test(chunks_in_a_programs_own_list_come_as_unchanged_in_one_commit),
        cmocka_unit_test(every_commit_has_the_triangles_of_packed_whatever_happens),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
