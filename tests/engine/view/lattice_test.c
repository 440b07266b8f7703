/* A view in the lattice format, and an assembler that takes its ops. */
#include "core/assembler.h"
#include "core/chunk_table.h"
#include "engine/view.h"
#include "support/player.h"

typedef struct ShownMesh {
    ChunkKey key;
    unsigned mask;
    Mesh *mesh;
} ShownMesh;

typedef struct Client {
    ViewListener listener;
    TestWorld *world;
    View *view;
    ViewRequest request;
    Joiner *joiner;
    Assembler *assembler;
    Viewer viewer;
    ViewCommit last;
    ChunkTable meshes; /* of ShownMesh */

    Random *damage; /* if set, it damages the next ops */
    bool is_lost;   /* the assembler failed */
    size_t ops[VIEW_OP_SOLID + 1], bytes, returning, cut_at_rim;
    size_t largest; /* the most chunks that an update has carried */
} Client;

static uint64_t digest_of(ChunkKey key, unsigned mask, const Mesh *mesh)
{
    uint64_t digest = (uint64_t)key.lod << 8 | mask;
    for (size_t i = 0; i < mesh_array_bytes(mesh); i++)
        digest = (digest ^ ((const uint8_t *)mesh->indices)[i]) * 0x100000001b3;
    return digest;
}

typedef struct Triangle {
    struct {
        uint16_t position[3];
        int8_t normal[2];
        uint16_t material;
    } corners[3];
} Triangle;

static Triangle triangle_of(const Mesh *mesh, size_t index)
{
    Triangle triangle;
    for (size_t i = 0; i < 3; i++) {
        const size_t vertex = mesh_index(mesh, 3 * index + i);
        memcpy(triangle.corners[i].position, &mesh->positions[3 * vertex], 6);
        memcpy(triangle.corners[i].normal, &mesh->normals[2 * vertex], 2);
        triangle.corners[i].material = mesh->materials[vertex];
    }
    return triangle;
}

static double distance_of(const Triangle *triangle, ChunkKey key, Vec3 position)
{
    double least = INFINITY;
    for (int i = 0; i < 3; i++) {
        const uint16_t *at = triangle->corners[i].position;
        const Vec3 offset =
            vec3_scale(vec3(at[0], at[1], at[2]), (1 << key.lod) / (double)CELL_UNITS);
        least = MIN(least, vec3_length(vec3_sub(vec3_add(key_box(key).min, offset), position)));
    }
    return least;
}

/* The client's triangles are the daemon's in their order, but for some outside the radius. */
static void assert_exact(Client *client, const ShownMesh *shown, Vec3 position)
{
    const Mesh *mesh = shown->mesh;
    const Mesh *served = test_mesh(client->world, shown->key, shown->mask);
    if (mesh->triangle_count == served->triangle_count) {
        assert_int_equal(mesh->vertex_count, served->vertex_count);
        REQUIRE(memcmp(mesh->indices, served->indices, mesh_array_bytes(mesh)) == 0);
        return;
    }
    size_t matched = 0;
    for (size_t i = 0; i < served->triangle_count; i++) {
        const Triangle wanted = triangle_of(served, i);
        const Triangle next =
            matched < mesh->triangle_count ? triangle_of(mesh, matched) : (Triangle){0};
        if (memcmp(&wanted, &next, sizeof next) == 0)
            matched++;
        else
            REQUIRE(distance_of(&wanted, shown->key, position) > client->request.viewpoint.radius);
    }
    assert_int_equal(matched, mesh->triangle_count);
    client->cut_at_rim++;
}

static Mesh *copy_mesh(const Mesh *mesh)
{
    Mesh *copy = mesh_create(mesh->vertex_count, mesh->triangle_count, 0);
    REQUIRE(copy);
    memcpy(copy->indices, mesh->indices, mesh_array_bytes(mesh));
    return copy;
}

static void apply(Client *client, const Assembly *assembly)
{
    for (size_t i = 0; i < assembly->count; i++) {
        const AssembledChunk *chunk = &assembly->chunks[i];
        ShownMesh *shown = chunk_table_get(&client->meshes, chunk->key);
        REQUIRE(shown);
        free(shown->mesh);
        if (chunk->mesh) {
            *shown = (ShownMesh){chunk->key, chunk->mask, copy_mesh(chunk->mesh)};
            viewer_add(&client->viewer, chunk->key, chunk->mask, chunk->etag, chunk->mesh);
            client->returning += chunk->is_returning;
        } else {
            chunk_table_remove(&client->meshes, shown);
            assert_true(viewer_remove(&client->viewer, chunk->key));
        }
    }
    const ViewCommit *commit = &assembly->commit;
    client->last = *commit;
    test_read(client->world, timeline_at(client->world->world->timeline, commit->revision));
    for (size_t i = 0; i < client->meshes.count; i++)
        assert_exact(client, chunk_table_at(&client->meshes, i), commit->position);
    assert_whole(&client->viewer, commit->position, client->request.viewpoint.radius,
                 commit->fine_radius);
}

/* Leaves one op out, as a daemon that is wrong about its client would. */
static void leave_out_an_op(Client *client, Buffer *ops)
{
    const uint8_t *at = ops->data;
    const uint8_t *end = ops->data + ops->size;
    for (ViewOp op; at < end;) {
        const size_t start = (size_t)(at - ops->data);
        REQUIRE(view_op_read(&at, end, &op));
        if (op.kind != VIEW_OP_COMMIT && op.kind != VIEW_OP_DROP &&
            random_int(client->damage, 0, 3) == 0) {
            memmove(ops->data + start, at, (size_t)(end - at));
            ops->size = start + (size_t)(end - at);
            client->damage = NULL;
            return;
        }
    }
}

static void on_update(ViewListener *listener, const ViewUpdate *update)
{
    Client *client = (Client *)listener;
    REQUIRE(!update->error && !update->is_incomplete);
    client->bytes += update->ops.size;
    const uint8_t *end = update->ops.data + update->ops.size;
    ViewOp op;
    for (const uint8_t *at = update->ops.data; at < end; client->ops[op.kind]++)
        REQUIRE(view_op_read(&at, end, &op));

    Buffer ops = {0};
    REQUIRE(buffer_append(&ops, update->ops.data, update->ops.size) && ops.data);
    if (client->damage && random_int(client->damage, 0, 1)) {
        leave_out_an_op(client, &ops);
    } else if (client->damage) {
        const int bit = random_int(client->damage, 0, 8 * (int)ops.size - 1);
        ops.data[bit / 8] ^= (uint8_t)(1 << bit % 8);
        client->damage = NULL;
    }
    client->largest = MAX(client->largest, update->added_count);
    const Assembly *assembly;
    client->is_lost =
        assembler_take(client->assembler, ops.data, ops.size, &assembly) != LATTICE_OK;
    buffer_free(&ops);
    assert_true(update->is_commit || !assembly);
    if (assembly)
        apply(client, assembly);
}

/* The test asks for the view's state itself, and ends no view that is loading. */
static void ignore(ViewListener *listener)
{
    (void)listener;
}

static void move_to(Client *client, Vec3 position)
{
    client->request.position = client->request.viewpoint.position = position;
    view_request(client->view, &client->request);
}

/* Begins a new view, as after a reconnect. */
static void restart(Client *client)
{
    if (client->view)
        view_end(client->view);
    assembler_restart(client->assembler, client->world->world->chunks.transition_width);
    Buffer etags = {0};
    const size_t count = assembler_list_etags(client->assembler, NULL, 0);
    REQUIRE(buffer_reserve(&etags, (count + 1) * sizeof(uint64_t)));
    etags.size =
        sizeof(uint64_t) * assembler_list_etags(client->assembler, (void *)etags.data, count);
    client->view = view_create(client->world->world, &client->listener);
    REQUIRE(client->view);
    view_set_held(client->view, etags);
    move_to(client, client->request.position);
    client->is_lost = false;
}

static void begin(Client *client, TestWorld *world, Vec3 position, double radius, size_t keep)
{
    *client = (Client){{ignore, on_update, ignore},
                       world,
                       .joiner = joiner_create(SIMD_OFF),
                       .meshes.entry_size = sizeof(ShownMesh)};
    client->request =
        (ViewRequest){position, {.radius = radius, .near = 12}, FORMAT_LATTICE, .keep = keep};
    client->assembler = assembler_create(client->joiner, digest_of, 0);
    REQUIRE(client->joiner && client->assembler);
    restart(client);
}

/* Takes up to `most` updates of about `room` bytes. */
static void take(Client *client, int most, size_t room)
{
    TestWorld *world = client->world;
    while (most-- > 0 && !client->is_lost && view_state(client->view) == VIEW_READY) {
        view_advance(client->view, &world->account, room);
        while (view_state(client->view) == VIEW_LOADING) {
            sem_wait(&world->work_ended);
            world_dispatch(world->world);
        }
        if (view_state(client->view) == VIEW_LOADED)
            view_deliver(client->view);
    }
}

static void settle(Client *client)
{
    take(client, INT_MAX, 64 * KIB);
    assert_false(client->is_lost);
}

static void finish(Client *client)
{
    settle(client);
    client->request.viewpoint.radius = 0;
    view_request(client->view, &client->request);
    settle(client);
    assert_int_equal(view_state(client->view), VIEW_FINISHED);
    assert_int_equal(client->meshes.count, 0);
    view_end(client->view);
    assembler_destroy(client->assembler);
    joiner_destroy(client->joiner);
    viewer_free(&client->viewer);
    chunk_table_free(&client->meshes);
    test_world_free(client->world);
}

static Vec3 on_ground(TestWorld *world, double x, double z)
{
    return vec3(x, test_ground(world, x, z), z);
}

static void act_randomly(Client *client, Random *random)
{
    const Vec3 here = client->request.position;
    const int choice = random_int(random, 0, 19);
    const Vec3 move = random_in_cube(random, choice == 0 ? 600 : 25);
    if (choice < 10)
        move_to(client, on_ground(client->world, here.x + move.x, here.z + move.z));
    else if (choice < 19)
        test_brush(client->world, test_random_brush(random, here, choice < 15 ? 10 : 70));
    else
        restart(client);
}

TEST(every_commit_has_the_triangles_of_packed)
{
    Random random = random_seeded(17);
    for (int round = 0; round < 4; round++) {
        Client client;
        TestWorld *world = test_world(HILLS);
        begin(&client, world, on_ground(world, 0, 0), random_between(&random, 60, 170),
              round % 2 ? 3 : 100);
        client.request.max_rate = round / 2 ? 20000 : 0;
        for (int i = 0; i < 40; i++) {
            act_randomly(&client, &random);
            take(&client, random_int(&random, 0, 8), (size_t)random_int(&random, 0, 20000));
            assert_false(client.is_lost);
        }
        assert_true(client.ops[VIEW_OP_PUT] > 0 && client.ops[VIEW_OP_HIDE] > 0);
        finish(&client);
    }
}

TEST(a_chunk_at_the_rim_lacks_only_what_is_outside_the_radius)
{
    Client client;
    TestWorld *world = test_world(HILLS);
    begin(&client, world, on_ground(world, 0, 0), 100, 0);
    client.request.viewpoint.near = 70;
    for (int i = 0; i < 12; i++) {
        move_to(&client, on_ground(world, 7 * i, 3 * i));
        settle(&client);
    }
    assert_true(client.cut_at_rim > 0);
    finish(&client);
}

TEST(a_dig_is_a_patch_and_the_way_back_costs_no_chunk)
{
    Client client;
    TestWorld *world = test_world(HILLS);
    const Vec3 home = on_ground(world, 10, 10);
    begin(&client, world, home, 150, 1000);
    settle(&client);
    const size_t whole_chunk = client.bytes / client.ops[VIEW_OP_PUT];

    size_t puts = client.ops[VIEW_OP_PUT];
    client.bytes = 0;
    test_brush(world, test_sphere(BRUSH_SUBTRACT, home, 1.5, MATERIAL_ROCK));
    settle(&client);
    assert_true(client.ops[VIEW_OP_PATCH] > 0 && client.ops[VIEW_OP_PUT] == puts);
    assert_in_range(client.bytes, 1, whole_chunk / 2);

    for (int lap = 0; lap < 4; lap++) {
        puts = lap == 2 ? client.ops[VIEW_OP_PUT] : puts;
        move_to(&client, lap % 2 ? home : on_ground(world, 120, 10));
        settle(&client);
    }
    assert_true(client.ops[VIEW_OP_PUT] == puts && client.returning > 0);

    restart(&client);
    settle(&client);
    assert_in_range(client.ops[VIEW_OP_PUT] - puts, 0, 2);
    finish(&client);
}

TEST(a_client_stores_no_more_hidden_chunks_than_it_asks_for)
{
    Client client;
    TestWorld *world = test_world(HILLS);
    begin(&client, world, on_ground(world, 0, 0), 80, 10);
    for (int i = 0; i < 12; i++) {
        move_to(&client, on_ground(world, 40 * i, 0));
        settle(&client);
        assert_in_range(assembler_list_etags(client.assembler, NULL, 0), 1,
                        client.meshes.count + 10);
    }
    finish(&client);
}

TEST(a_client_whose_ops_are_damaged_shows_nothing_wrong_and_recovers)
{
    Random random = random_seeded(71);
    Client client;
    TestWorld *world = test_world(HILLS);
    begin(&client, world, on_ground(world, 0, 0), 90, 20);
    int recoveries = 0;
    for (int i = 0; i < 30; i++) {
        client.damage = i % 2 ? &random : NULL;
        act_randomly(&client, &random);
        take(&client, INT_MAX, 64 * KIB);
        client.damage = NULL;
        recoveries += client.is_lost;
        if (client.is_lost)
            restart(&client);
    }
    assert_true(recoveries > 0);
    restart(&client);
    finish(&client);
}

TEST(a_slow_view_is_sent_ahead_so_that_a_commit_needs_one_chunk)
{
    Client client;
    TestWorld *world = test_world(HILLS);
    begin(&client, world, on_ground(world, 0, 0), 150, 64);
    client.request.max_rate = 20000;
    move_to(&client, client.request.position);
    take(&client, 1, 64 * KIB);
    client.largest = 0;
    for (int i = 0; i < 4; i++) {
        move_to(&client, on_ground(world, 30 * i, 0));
        settle(&client);
    }
    assert_int_equal(client.largest, 1);
    assert_int_equal(client.last.position.x, 90);
    assert_true(client.last.fine_radius >= client.request.viewpoint.near);
    finish(&client);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_commit_has_the_triangles_of_packed),
        cmocka_unit_test(a_chunk_at_the_rim_lacks_only_what_is_outside_the_radius),
        cmocka_unit_test(a_dig_is_a_patch_and_the_way_back_costs_no_chunk),
        cmocka_unit_test(a_client_stores_no_more_hidden_chunks_than_it_asks_for),
        cmocka_unit_test(a_client_whose_ops_are_damaged_shows_nothing_wrong_and_recovers),
        cmocka_unit_test(a_slow_view_is_sent_ahead_so_that_a_commit_needs_one_chunk),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
