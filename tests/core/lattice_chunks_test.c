/* The engine's chunks in the lattice format decode to its packed meshes. */

#include "support/world.h"

static size_t check_chunk(TestWorld *world, ChunkKey key, unsigned mask)
{
    const CacheItem *item;
    Error error;
    Outcome outcome;
    while ((outcome = chunks_get_as(&world->reader, key, mask, FORMAT_LATTICE, &item, &error)) ==
           OUTCOME_PARKED)
        sem_wait(&world->signal);
    assert_int_equal(outcome, OUTCOME_DONE);
    const Encoding *encoding = item->value;
    const CacheItem *packed = test_item(world, key, mask);
    const Mesh *expected = packed->value;
    assert_int_equal(item->digest, packed->digest);
    assert_int_equal(encoding->vertex_count, expected->vertex_count);
    assert_int_equal(encoding->triangle_count, expected->triangle_count);
    assert_int_equal(encoding->size == 0, expected->triangle_count == 0);

    if (encoding->size > 0) {
        Scratch *scratch = world->reader.scratch;
        Mesh *mesh;
        assert_int_equal(lattice_decode_chunk(scratch->coder, scratch->mesher, scratch->stitcher,
                                              encoding->data, encoding->size, &mesh),
                         LATTICE_OK);
        assert_int_equal(mesh->vertex_count, expected->vertex_count);
        assert_int_equal(mesh->triangle_count, expected->triangle_count);
        assert_memory_equal(mesh->indices, expected->indices, mesh_array_bytes(expected));
        free(mesh);
    }
    cache_release(item);
    return expected->triangle_count;
}

/* Checks the chunks that meet at the origin. */
static void check_world(TestWorld *world, Random *random, int levels)
{
    size_t triangles = 0;
    for (int lod = 0; lod < levels; lod++) {
        for (int octant = 0; octant < 8; octant++) {
            ChunkKey key = {lod, {-(octant & 1), -(octant >> 1 & 1), -(octant >> 2)}};
            triangles += check_chunk(world, key, 0);
            if (lod > 0)
                triangles += check_chunk(world, key, (unsigned)random_int(random, 1, ALL_FACES));
        }
    }
    assert_true(triangles > 10000);
    test_world_free(world);
}

TEST(edited_ground_with_caves)
{
    Random random = random_seeded(1);
    TestWorld *world = test_world("[world]\nsource = noise\n");
    for (int i = 0; i < 20; i++)
        test_brush(world, test_random_brush(&random, vec3(0, test_ground(world, 0, 0), 0), 20));
    check_world(world, &random, 7);
}

TEST(every_point_solid_by_chance)
{
    const uint64_t seed = 2;
    check_world(test_world_of(static_noise, &seed), &(Random){seed}, 2);
}

/* Level 1 has no point in this ball, so only the face has triangles. */
TEST(a_face_beside_an_empty_primary)
{
    TestWorld *world = test_world(EMPTY_WORLD SPHERE("0 5 5", 0.7));
    const ChunkKey key = {1, {0, 0, 0}};
    assert_int_equal(check_chunk(world, key, 0), 0);
    assert_true(check_chunk(world, key, 1) > 0);
    test_world_free(world);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(edited_ground_with_caves),
        cmocka_unit_test(every_point_solid_by_chance),
        cmocka_unit_test(a_face_beside_an_empty_primary),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
