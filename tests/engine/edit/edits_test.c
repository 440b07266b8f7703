#include "support/layout.h"

#define HILLS "[noise]\namplitude = 10\nwavelength = 70\n"
#define ORIGIN vec3(0, 0, 0)

static int64_t total(const int64_t samples[MATERIAL_COUNT])
{
    int64_t sum = 0;
    for (int id = 0; id < MATERIAL_COUNT; id++)
        sum += samples[id];
    return sum;
}

static Volumes dig_everything(TestWorld *world)
{
    return test_brush(world, test_box(BRUSH_SUBTRACT, ORIGIN, vec3_splat(32), 0));
}

TEST(reported_volumes_add_up_exactly_for_each_material_over_random_brushes)
{
    const char *config = HILLS SPHERE("4 3 0", 9) "material = snow\n";
    TestWorld *untouched = test_world("%s", config);
    TestWorld *world = test_world("%s", config);
    Volumes stock = dig_everything(untouched);
    Random random = random_seeded(1);
    for (int round = 0; round < 150; round++) {
        Brush brushes[3];
        for (size_t i = 0; i < COUNT_OF(brushes); i++)
            brushes[i] = test_random_brush(&random, ORIGIN, 12);
        Volumes change = test_edit(world, brushes, (size_t)random_int(&random, 1, 3));
        for (int id = 0; id < MATERIAL_COUNT; id++)
            stock.removed[id] += change.added[id] - change.removed[id];
    }
    Volumes left = dig_everything(world);
    assert_memory_equal(left.removed, stock.removed, sizeof left.removed);
    assert_true(total(left.removed) > 10000 && total(left.added) == 0);
    test_world_free(world);
    test_world_free(untouched);
}

TEST(each_op_does_what_it_says)
{
    TestWorld *world = test_world(PLANE_WORLD(0));
    const Vec3 half = vec3_splat(4);
    Volumes built = test_brush(world, test_box(BRUSH_ADD, ORIGIN, half, MATERIAL_SNOW));
    assert_true(built.added[MATERIAL_SNOW] == 256 && total(built.removed) == 0);

    Volumes painted = test_brush(world, test_box(BRUSH_PAINT, vec3(0, 2, 0), half, MATERIAL_SAND));
    assert_true(painted.added[MATERIAL_SAND] == 384 && painted.removed[MATERIAL_SNOW] == 256);
    assert_true(painted.removed[MATERIAL_GRASS] == 64 && painted.removed[MATERIAL_DIRT] == 64);
    Traced top = test_trace(world, vec3(0, 9, 0), vec3(0, -1, 0), (Range){0, 20}, RAY_FIRST, 0);
    assert_int_equal(top.hit.material, MATERIAL_SAND);

    Brush undone[] = {test_box(BRUSH_ADD, vec3(0, 40, 0), half, 0),
                      test_box(BRUSH_SUBTRACT, vec3(0, 40, 0), half, 0)};
    Volumes net = test_edit(world, undone, 2);
    assert_true(total(net.added) == 0 && total(net.removed) == 0);

    Brush flatten = test_sphere(BRUSH_FLATTEN, ORIGIN, 12, MATERIAL_DIRT);
    flatten.height = 1.25;
    Volumes levelled = test_brush(world, flatten);
    assert_true(levelled.removed[MATERIAL_SAND] == 128 && levelled.added[MATERIAL_DIRT] > 600);
    assert_near(test_ground(world, 0, 0), 1.25, 0.02);
    assert_near(test_ground(world, 8.5, 0.5), 1.25, 0.02);
    assert_near(test_ground(world, 15, 0), 0, 0.01);
    test_world_free(world);
}

TEST(smoothing_rounds_corners_fills_with_a_neighbour_and_leaves_flat_ground)
{
    TestWorld *world = test_world(PLANE_WORLD(0.3));
    uint64_t flat = test_digest(world);
    Brush smooth = test_sphere(BRUSH_SMOOTH, ORIGIN, 10, MATERIAL_ROCK);
    test_brush(world, smooth);
    assert_int_equal(test_digest(world), flat);

    test_brush(world, test_sphere(BRUSH_PAINT, ORIGIN, 14, MATERIAL_SAND));
    test_brush(world, test_box(BRUSH_ADD, ORIGIN, vec3(3.5, 5.5, 3.5), MATERIAL_SAND));
    uint64_t sharp = test_digest(world);
    smooth.strength = 0;
    test_brush(world, smooth);
    assert_int_equal(test_digest(world), sharp);

    smooth.strength = 1;
    Volumes change = test_edit(world, (Brush[]){smooth, smooth, smooth}, 3);
    assert_true(change.added[MATERIAL_SAND] > 0 &&
                total(change.added) == change.added[MATERIAL_SAND]);
    assert_true(test_ground(world, 2.9, 2.9) < 4.5 && test_ground(world, 4, 0) > 0.8);
    test_world_free(world);
}

static Soup soup_at_origin(TestWorld *world, int lod)
{
    Layout layout = layout_around((ChunkKey){.lod = lod});
    Soup soup = {0};
    soup_add_layout(&soup, &layout, world);
    layout_free(&layout);
    return soup;
}

static Vec3 corner_of(const Soup *soup, size_t i)
{
    const int64_t *at = BUFFER_ITEMS(&soup->facets, Facet)[i / 3].corners[i % 3].at;
    return vec3_divide(vec3((double)at[0], (double)at[1], (double)at[2]), CELL_UNITS);
}

/* Hashes the distinct vertices that lie beyond the brush's reach. */
static uint64_t digest_beyond(TestWorld *world, const Brush *brush)
{
    uint64_t digest = 0;
    for (int octant = 0; octant < 8; octant++) {
        ChunkKey key = {0, {-(octant & 1), -(octant >> 1 & 1), -(octant >> 2)}};
        const Mesh *mesh = test_mesh(world, key, 0);
        for (size_t i = 0; i < mesh->vertex_count; i++) {
            const uint16_t *at = &mesh->positions[3 * i];
            Vec3 point = vec3_step(key_box(key).min, vec3(at[0], at[1], at[2]), 1.0 / CELL_UNITS);
            if (shape_lattice_distance(&brush->shape, point) > brush->shape.blend + 2)
                digest = digest * 31 + at[0] + ((uint64_t)at[1] << 16) + ((uint64_t)at[2] << 32);
        }
    }
    return digest;
}

TEST(no_vertex_moves_farther_than_the_blend_and_two_cells)
{
    TestWorld *world = test_world(HILLS);
    Random random = random_seeded(2);
    for (int round = 0; round < 100; round++) {
        Brush brush = test_random_brush(&random, ORIGIN, 14);
        uint64_t before = digest_beyond(world, &brush);
        test_brush(world, brush);
        assert_int_equal(digest_beyond(world, &brush), before);
    }
    test_world_free(world);
}

TEST(edited_ground_is_watertight_and_never_stale_at_any_level)
{
    Random random = random_seeded(3);
    for (int trial = 0; trial < 4; trial++) {
        TestWorld *world = test_world("%s", trial % 2 ? PLANE_WORLD(0) : HILLS);
        for (int round = 0; round < 40; round++) {
            test_brush(world, test_random_brush(&random, ORIGIN, trial < 2 ? 8 : 40));
            test_digest(world); /* so that the cache is full of meshes that could go stale */
        }
        uint64_t live = test_digest(world);
        Layout layout = layout_around((ChunkKey){.lod = trial < 2 ? 4 : 2});
        for (int lod = trial < 2 ? 4 : 2; lod > 0; lod--)
            layout_split(&layout, (ChunkKey){lod, {-(trial & 1), -1, 0}});
        assert_layout_sealed(&layout, world);
        layout_free(&layout);
        REQUIRE(test_world_reopen(world, &(Error){0}));
        assert_int_equal(test_digest(world), live);
        test_world_free(world);
    }
}

TEST(coarse_levels_depend_on_the_samples_and_not_on_their_history)
{
    TestWorld *stepwise = test_world(HILLS);
    TestWorld *at_once = test_world(HILLS);
    Random random = random_seeded(4);
    Brush brushes[60];
    for (size_t i = 0; i < COUNT_OF(brushes); i++) {
        brushes[i] = test_random_brush(&random, ORIGIN, 20);
        test_brush(stepwise, brushes[i]);
    }
    test_edit(at_once, brushes, COUNT_OF(brushes));
    assert_int_equal(test_digest(stepwise), test_digest(at_once));
    test_world_free(stepwise);
    test_world_free(at_once);
}

TEST(what_was_built_keeps_its_shape_and_material_from_afar_without_fine_bricks)
{
    const Vec3 center = vec3(0.3, -0.4, 0.2);
    TestWorld *world = test_world(EMPTY_WORLD "[material.gold]\nid = 200\n");
    test_brush(world, test_sphere(BRUSH_ADD, center, 30, 200));
    REQUIRE(test_world_reopen(world, &(Error){0}));
    for (int lod = MAX_LOD; lod >= 0; lod--) {
        uint64_t read = pager_bricks_read(world->world->pager);
        Soup soup = soup_at_origin(world, lod);
        assert_sealed(&soup, NULL);
        assert_true(lod < 2 || pager_bricks_read(world->world->pager) - read == 1);
        for (size_t i = 0; i < 3 * soup_count(&soup); i++)
            assert_near(vec3_length(vec3_sub(corner_of(&soup, i), center)), 30,
                        0.03 + (1 << lod) / 500.0);
        assert_int_equal(test_mesh(world, (ChunkKey){.lod = lod}, 0)->materials[0], 200);
        soup_free(&soup);
    }
    test_world_free(world);
}

TEST(a_small_dig_leaves_other_chunks_and_coarse_levels_cached)
{
    TestWorld *world = test_world(PLANE_WORLD(0.5));
    test_digest(world);
    uint64_t made = world->world->chunks.primaries_made;
    /* This dig falls between the lattice lines of level 3, and is clear of every chunk face at
     * finer levels. */
    test_brush(world, test_sphere(BRUSH_SUBTRACT, vec3(12, 4, 12), 0.3, 0));
    test_brush(world, test_sphere(BRUSH_ADD, vec3(12, 4, 12), 0.9, 0));
    test_digest(world);
    assert_int_equal(world->world->chunks.primaries_made - made, 3);
    test_world_free(world);
}

TEST(edits_work_far_out_and_at_the_walls_of_the_world)
{
    TestWorld *world = test_world(PLANE_WORLD(0.5));
    const double xs[] = {-6455808, WORLD_CELLS - 1, 1 - WORLD_CELLS};
    for (size_t i = 0; i < COUNT_OF(xs); i++) {
        test_brush(world, test_sphere(BRUSH_SUBTRACT, vec3(xs[i], 0.5, -xs[i]), 6, 0));
        assert_near(test_ground(world, xs[i], -xs[i]), -5.5, 0.02);
    }
    Volumes outside =
        test_brush(world, test_sphere(BRUSH_ADD, vec3(2.0 * WORLD_CELLS, 9, 0), 6, 0));
    assert_int_equal(total(outside.added), 0);
    test_world_free(world);
}

TEST(a_long_ray_meets_what_was_built_in_empty_space)
{
    TestWorld *world = test_world(EMPTY_WORLD);
    test_brush(world, test_sphere(BRUSH_ADD, vec3(500000, 64, 0), 5, 0));
    for (int lod = 0; lod < 4; lod++) {
        Traced traced =
            test_trace(world, vec3(0, 64, 0), vec3(1, 0, 0), (Range){0, 1e7}, RAY_FIRST, lod);
        assert_near(traced.hit.t, 499995, 0.05);
    }
    test_world_free(world);
}

TEST(an_old_revision_is_right_after_its_bricks_were_evicted_and_replaced)
{
    enum {
        REVISIONS = 25
    };
    TestWorld *world = test_world(HILLS "[server]\ncache = 1MiB\nhistory = 600\n");
    Random random = random_seeded(5);
    uint64_t digests[REVISIONS];
    for (int revision = 0; revision < REVISIONS; revision++) {
        digests[revision] = test_digest(world);
        test_brush(world, test_random_brush(&random, ORIGIN, 6));
    }
    uint64_t read = pager_bricks_read(world->world->pager);
    for (int revision = 0; revision < REVISIONS; revision += 3) {
        test_read(world, timeline_at(world->world->timeline, (uint64_t)revision));
        assert_int_equal(test_digest(world), digests[revision]);
    }
    assert_true(pager_bricks_read(world->world->pager) > read);
    test_world_free(world);
}

TEST(the_past_keeps_to_its_memory_budget)
{
    TestWorld *world = test_world(PLANE_WORLD(0.5) "[server]\nhistory_memory = 1MiB\n");
    for (int i = 0; i < 300; i++)
        test_brush(world, test_sphere(BRUSH_SUBTRACT, vec3(i * 40, 0, 0), 2, 0));
    uint64_t oldest = timeline_oldest(world->world->timeline);
    assert_in_range(oldest, 1, 280);
    assert_null(timeline_at(world->world->timeline, oldest - 1));
    test_world_free(world);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reported_volumes_add_up_exactly_for_each_material_over_random_brushes),
        cmocka_unit_test(each_op_does_what_it_says),
        cmocka_unit_test(smoothing_rounds_corners_fills_with_a_neighbour_and_leaves_flat_ground),
        cmocka_unit_test(no_vertex_moves_farther_than_the_blend_and_two_cells),
        cmocka_unit_test(edited_ground_is_watertight_and_never_stale_at_any_level),
        cmocka_unit_test(coarse_levels_depend_on_the_samples_and_not_on_their_history),
        cmocka_unit_test(what_was_built_keeps_its_shape_and_material_from_afar_without_fine_bricks),
        cmocka_unit_test(a_small_dig_leaves_other_chunks_and_coarse_levels_cached),
        cmocka_unit_test(edits_work_far_out_and_at_the_walls_of_the_world),
        cmocka_unit_test(a_long_ray_meets_what_was_built_in_empty_space),
        cmocka_unit_test(an_old_revision_is_right_after_its_bricks_were_evicted_and_replaced),
        cmocka_unit_test(the_past_keeps_to_its_memory_budget),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
