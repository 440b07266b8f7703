#include "support/layout.h"

/* A chunk corner near (−6455808, 2408, 1920960), at level 3 and finer. */
static const Vec3 places[] = {{.at = {0, 0, 0}}, {.at = {-6455808, 2304, 1921024}}};

static ChunkKey key_at(int lod, Vec3 corner)
{
    Vec3 at = vec3_divide(corner, CHUNK_CELLS << lod);
    return (ChunkKey){lod, {(int32_t)at.x, (int32_t)at.y, (int32_t)at.z}};
}

/* Gives random signs near the twelve edges of chunk (1, 0, 0, 0), where faces meet and vertices are
 * pinned. */
static float noisy_frame(const int32_t point[3], const void *context)
{
    int near_faces = 0;
    for (int axis = 0; axis < 3; axis++) {
        if (point[axis] < -2 || point[axis] > 2 * CHUNK_CELLS + 2)
            return 1;
        near_faces += point[axis] <= 2 || point[axis] >= 2 * CHUNK_CELLS - 2;
    }
    return near_faces >= 2 ? static_noise(point, context) : 1;
}

TEST(all_64_masks_are_watertight_among_random_neighbours)
{
    Random random = random_seeded(1);
    uint64_t seed = random_next(&random);
    TestWorld *world = test_world_of(noisy_frame, &seed);
    const ChunkKey middle = {1, {0, 0, 0}};
    for (unsigned mask = 0; mask <= ALL_FACES; mask++) {
        Layout layout = {.box = box_grow(key_box(middle), 2 * CHUNK_CELLS)};
        for (int i = 0; i < 27; i++) {
            ChunkKey key = {1, {i % 3 - 1, i / 3 % 3 - 1, i / 9 - 1}};
            REQUIRE(BUFFER_PUSH(&layout.leaves, key));
            if (abs(key.at[0]) + abs(key.at[1]) + abs(key.at[2]) > 1 && random_int(&random, 0, 1))
                layout_split(&layout, key);
        }
        for (int face = 0; face < FACE_COUNT; face++) {
            if (mask >> face & 1)
                layout_split(&layout, key_neighbour(middle, face));
        }
        assert_int_equal(layout_mask(&layout, middle), mask);
        assert_layout_sealed(&layout, world);
        layout_free(&layout);
    }
    test_world_free(world);
}

TEST(random_layouts_of_noise_are_watertight_at_any_width)
{
    const double widths[] = {0, 0.1, 0.25, 0.5};
    const ChunkKey corners[] = {
        {2, {0, 0, 0}}, {3, {-25218, 0, 7503}}, {8, {0, 0, 0}}, {MAX_LOD, {127, 0, -127}}};
    Random random = random_seeded(2);
    for (size_t i = 0; i < COUNT_OF(widths); i++) {
        TestWorld *world = test_world("[world]\ntransition_width = %g\n[noise]\nseed = %d\n",
                                      widths[i], random_int(&random, 0, 1000000));
        Layout layout = layout_around(corners[i]);
        layout_split_randomly(&layout, world, &random, 8);
        assert_layout_sealed(&layout, world);
        layout_free(&layout);
        test_world_free(world);
    }
}

static TestWorld *world_of_sphere(Vec3 center, double radius)
{
    return test_world(EMPTY_WORLD "[shape.ball]\nkind = sphere\ncenter = %f %f %f\nradius = %f\n",
                      center.x, center.y, center.z, radius);
}

TEST(a_sphere_is_closed_across_each_pair_of_levels_in_each_direction)
{
    for (size_t place = 0; place < COUNT_OF(places); place++) {
        TestWorld *world = world_of_sphere(places[place], 20);
        for (int lod = 1; lod <= 3; lod++) {
            for (int face = 0; face < FACE_COUNT; face++) {
                Layout layout = layout_around(key_at(lod, places[place]));
                for (int octant = 0; octant < 8; octant++) {
                    if ((octant >> face / 2 & 1) == face % 2)
                        layout_split(&layout, BUFFER_ITEMS(&layout.leaves, ChunkKey)[octant]);
                }
                assert_layout_sealed(&layout, world);
                layout_free(&layout);
            }
        }
        test_world_free(world);
    }
}

TEST(levels_may_meet_at_a_corner_or_around_an_edge)
{
    for (size_t place = 0; place < COUNT_OF(places); place++) {
        TestWorld *world = world_of_sphere(vec3_add(places[place], vec3(0.3, -0.6, 0.2)), 20);
        for (int octant = 0; octant < 8; octant++) {
            Layout layout = layout_around(key_at(2, places[place]));
            ChunkKey fine = BUFFER_ITEMS(&layout.leaves, ChunkKey)[octant];
            layout_split(&layout, fine);
            assert_layout_sealed(&layout, world);
            /* Splitting its innermost child leaves levels 0, 1, 1 and 2 around three edges. */
            layout_split(&layout, key_child(fine, octant));
            assert_layout_sealed(&layout, world);
            layout_free(&layout);
        }
        test_world_free(world);
    }
}

TEST(a_surface_through_samples_is_one_sheet)
{
    TestWorld *world = test_world(PLANE_WORLD(32));
    const Mesh *below = test_mesh(world, (ChunkKey){0, {0, 0, 0}}, 0);
    assert_int_equal(below->triangle_count, 2 * CHUNK_CELLS * CHUNK_CELLS);
    assert_int_equal(test_mesh(world, (ChunkKey){0, {0, 1, 0}}, 0)->triangle_count, 0);
    for (size_t i = 0; i < below->vertex_count; i++)
        assert_near(normal_decode(&below->normals[2 * i]).y, 1, 0);
    test_world_free(world);

    for (size_t place = 0; place < COUNT_OF(places); place++) {
        world = world_of_sphere(places[place], 5);
        Layout layout = layout_around(key_at(0, places[place]));
        assert_layout_sealed(&layout, world);
        layout_free(&layout);
        test_world_free(world);
    }
}

TEST(normals_point_out_of_the_solid_on_both_sides_of_a_seam)
{
    const Vec3 center = vec3(32.4, 31.7, 32.2);
    TestWorld *world = world_of_sphere(center, 45.5);
    const Mesh *mesh = test_mesh(world, (ChunkKey){1, {0, 0, 0}}, ALL_FACES);
    for (size_t i = 0; i < mesh->vertex_count; i++) {
        const uint16_t *at = &mesh->positions[3 * i];
        Vec3 outward =
            vec3_normalize(vec3_sub(vec3_divide(vec3(at[0], at[1], at[2]), 512), center));
        assert_true(vec3_dot(normal_decode(&mesh->normals[2 * i]), outward) > 0.999);
    }
    test_world_free(world);
}

TEST(the_inset_moves_what_is_not_pinned)
{
    uint16_t near_low[3] = {100, 5000, 32000};
    inset_position(near_low, 1 | 32, 256);
    assert_memory_equal(near_low, ((uint16_t[]){331, 5000, 31936}), sizeof near_low);
    uint16_t pinned[3] = {100, 0, 32000};
    inset_position(pinned, 1 | 32, 256);
    assert_memory_equal(pinned, ((uint16_t[]){100, 0, 32000}), sizeof pinned);
}

static int compare_positions(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(uint16_t[3]));
}

static void assert_vertices_are_distinct(const Mesh *mesh)
{
    const size_t size = sizeof(uint16_t[3]);
    char *sorted = malloc(mesh->vertex_count * size);
    REQUIRE(sorted);
    qsort(memcpy(sorted, mesh->positions, mesh->vertex_count * size), mesh->vertex_count, size,
          compare_positions);
    for (size_t i = 1; i < mesh->vertex_count; i++)
        REQUIRE(compare_positions(sorted + (i - 1) * size, sorted + i * size) != 0);
    free(sorted);
}

TEST(a_dense_mesh_takes_wide_indices_and_shares_its_vertices)
{
    uint64_t seed = 5;
    TestWorld *world = test_world_of(static_noise, &seed);
    const ChunkKey key = {1, {0, 0, 0}};
    assert_true(test_mesh(world, key, 0)->vertex_count <= UINT16_MAX);
    const Mesh *mesh = test_mesh(world, key, ALL_FACES & ~4U);
    assert_true(mesh->vertex_count > UINT16_MAX);
    assert_vertices_are_distinct(mesh);

    Soup soup = {0};
    Box walls = key_box(key);
    soup_add(&soup, key, mesh);
    assert_sealed(&soup, &walls);
    soup_free(&soup);
    test_world_free(world);
}

static float checkerboard(const int32_t point[3], const void *context)
{
    (void)context;
    return (point[0] + point[1] + point[2]) & 1 ? -1 : 1;
}

TEST(the_largest_mesh_fits)
{
    TestWorld *world = test_world_of(checkerboard, NULL);
    assert_int_equal(test_mesh(world, (ChunkKey){0}, 0)->vertex_count, MAX_VERTICES);
    assert_true(test_mesh(world, (ChunkKey){1, {0, 0, 0}}, ALL_FACES)->vertex_count > 40000);
    test_world_free(world);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(all_64_masks_are_watertight_among_random_neighbours),
        cmocka_unit_test(random_layouts_of_noise_are_watertight_at_any_width),
        cmocka_unit_test(a_sphere_is_closed_across_each_pair_of_levels_in_each_direction),
        cmocka_unit_test(levels_may_meet_at_a_corner_or_around_an_edge),
        cmocka_unit_test(a_surface_through_samples_is_one_sheet),
        cmocka_unit_test(normals_point_out_of_the_solid_on_both_sides_of_a_seam),
        cmocka_unit_test(the_inset_moves_what_is_not_pinned),
        cmocka_unit_test(a_dense_mesh_takes_wide_indices_and_shares_its_vertices),
        cmocka_unit_test(the_largest_mesh_fits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
