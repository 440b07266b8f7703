#include <xxhash.h>

#include "engine/field/strata.h"
#include "support/layout.h"

#define SHAPES                                                                                     \
    "[shape.a]\nkind = sphere\ncenter = 10 5 -8\nradius = 30\nblend = 6\n"                         \
    "[shape.b]\nop = subtract\nkind = box\ncenter = 0 0 0\nhalf_size = 50 9 7\n"                   \
    "rotation = 0.1 0.5 0.2 0.8\nblend = 2\n"                                                      \
    "[shape.c]\nkind = capsule\nfrom = -60 20 0\nto = 40 60 30\nradius = 4\n"                      \
    "[shape.d]\nop = intersect\nkind = cylinder\nfrom = 0 -90 0\nto = 10 90 0\nradius = 150\n"     \
    "blend = 10\n"

static const char *const worlds[] = {
    "",
    "[noise]\nseed = 7\namplitude = 300\nwavelength = 90\noctaves = 9\ncave_depth = 500\n",
    "[noise]\ncaves = false\n[world]\ncell_size = 0.3\n",
    SHAPES,
    PLANE_WORLD(3.25) SHAPES,
    EMPTY_WORLD SHAPES,
};

static const Samples *sample(TestWorld *world, Grid grid, Fill *surveyed)
{
    Samples *samples = world->reader.scratch->samples;
    *surveyed = field_sample_columns(&world->config.world.field, grid, samples);
    field_fill(&world->config.world.field, samples, COVER_ALL);
    return samples;
}

static float value_at(TestWorld *world, Vec3 point)
{
    Grid grid = {0, {(int32_t)point.x, (int32_t)point.y, (int32_t)point.z}, {1, 1, 1}};
    return sample(world, grid, &(Fill){0})->value[0];
}

static Grid random_grid(Random *random, int far)
{
    Grid grid = {.lod = random_int(random, 0, 3)};
    grid.lod *= random_int(random, 0, 3);
    for (int axis = 0; axis < 3; axis++) {
        grid.size[axis] = random_int(random, 1, axis == 1 ? 9 : 40);
        grid.origin[axis] = (random_int(random, -130, 130) + (axis == 1 ? 0 : far)) >> grid.lod;
    }
    return grid;
}

TEST(a_value_depends_on_its_point_alone)
{
    Random random = random_seeded(1);
    for (size_t i = 0; i < COUNT_OF(worlds); i++) {
        TestWorld *world = test_world("%s", worlds[i]);
        TestWorld *plain = test_world("%s[server]\nsimd = off\n", worlds[i]);
        for (int round = 0; round < 60; round++) {
            Grid grid = random_grid(&random, round % 4 == 0 ? -16000000 : 0);
            const Samples *samples = sample(world, grid, &(Fill){0});
            for (int probe = 0; probe < 20; probe++) {
                int x = random_int(&random, 0, grid.size[0] - 1);
                int y = random_int(&random, 0, grid.size[1] - 1);
                int z = random_int(&random, 0, grid.size[2] - 1);
                assert_near(samples->value[samples_index(samples, x, y, z)],
                            value_at(plain, grid_point(&grid, x, y, z)), 0);
            }
        }
        test_world_free(plain);
        test_world_free(world);
    }
}

static Fill true_fill(const Samples *samples)
{
    const int *size = samples->grid.size;
    int solid = 0;
    for (int y = 0; y < size[1]; y++) {
        for (int column = 0; column < size[0] * size[2]; column++)
            solid += samples->value[samples_index(samples, column, y, 0)] < 0;
    }
    return solid == 0 ? FILL_AIR : solid == size[0] * size[1] * size[2] ? FILL_SOLID : FILL_MIXED;
}

TEST(bounds_never_hide_a_surface_and_skip_most_empty_space)
{
    Random random = random_seeded(2);
    for (size_t i = 0; i < COUNT_OF(worlds); i++) {
        TestWorld *world = test_world("%s", worlds[i]);
        int skipped = 0;
        for (int round = 0; round < 600; round++) {
            Grid grid = random_grid(&random, 0);
            Fill surveyed;
            Fill truth = true_fill(sample(world, grid, &surveyed));
            Fill bounded = field_classify(&world->config.world.field, grid_box(&grid));
            assert_true(surveyed == FILL_MIXED || surveyed == truth);
            assert_true(bounded == FILL_MIXED || bounded == truth);
            skipped += bounded != FILL_MIXED;
        }
        assert_true(i == 1 || skipped > 100);
        test_world_free(world);
    }
}

/* Stored edits depend on these values. If this test fails, fix the code and not the expected
 * hash. */
TEST(the_noise_is_frozen)
{
    Random random = {1};
    uint64_t hash = 0;
    for (size_t i = 0; i < 3; i++) {
        TestWorld *world = test_world("%s", worlds[i]);
        for (int round = 0; round < 200; round++) {
            Grid grid = random_grid(&random, random_int(&random, -1000, 1000) * 16000);
            const Samples *samples = sample(world, grid, &(Fill){0});
            size_t columns = (size_t)grid.size[0] * (size_t)grid.size[2];
            hash = XXH3_64bits_withSeed(columns_of(samples)->cover, columns * sizeof(Cover), hash);
            for (int y = 0; y < grid.size[1]; y++) {
                int32_t layer = samples_index(samples, 0, y, 0);
                hash = XXH3_64bits_withSeed(samples->value + layer, columns * sizeof(float), hash);
                hash = XXH3_64bits_withSeed(samples->ground + layer, columns * sizeof(float), hash);
            }
        }
        test_world_free(world);
    }
    assert_int_equal(hash, 0x161e7a327a592e6f);
}

TEST(the_default_world_has_hills_overhangs_and_caves_above_cave_depth)
{
    Random random = random_seeded(3);
    TestWorld *world = test_world("%s", "");
    Range heights = {0, 0};
    int hollow = 0;
    for (int round = 0; round < 300; round++) {
        Vec3 top = vec3(random_int(&random, -3000, 3000), 200, random_int(&random, -3000, 3000));
        Traced column = test_trace(world, top, vec3(0, -1, 0), (Range){0, 500}, RAY_SPANS, 0);
        REQUIRE(column.span_count > 0);
        heights = (Range){MIN(heights.min, 200 - column.spans[0].min),
                          MAX(heights.max, 200 - column.spans[0].min)};
        assert_true(column.spans[column.span_count - 1].min - column.spans[0].min <= 64);
        hollow += column.span_count > 1;
    }
    assert_true(heights.min < -25 && heights.min > -100 && heights.max > 30 && heights.max < 100);
    assert_in_range(hollow, 15, 200);
    test_world_free(world);
}

static double volume_of(const char *shape)
{
    TestWorld *world = test_world(EMPTY_WORLD "[shape.it]\n%s", shape);
    Layout layout = layout_around((ChunkKey){0});
    Soup soup = {0};
    soup_add_layout(&soup, &layout, world);
    assert_sealed(&soup, NULL);
    double volume = soup_volume(&soup);
    soup_free(&soup);
    layout_free(&layout);
    test_world_free(world);
    return volume;
}

TEST(each_shape_has_its_volume)
{
    const double ball = 4 * M_PI / 3 * 1000;
    const double tube = M_PI * 100 * 26;
    assert_near(volume_of("kind = sphere\ncenter = 1 2 3\nradius = 10") / ball, 1, 0.01);
    assert_near(volume_of("kind = cylinder\nfrom = -3 -4 -12\nto = 3 4 12\nradius = 10") / tube, 1,
                0.01);
    assert_near(volume_of("kind = capsule\nfrom = -3 -4 -12\nto = 3 4 12\nradius = 10") /
                    (ball + tube),
                1, 0.01);
    assert_near(volume_of("kind = box\ncenter = 0 0 0\nhalf_size = 20 10 8\nrotation = 1 2 3 4") /
                    12800,
                1, 0.01);
}

TEST(a_rotation_is_right_handed)
{
    /* An eighth of a turn about z takes +x towards +y. */
    TestWorld *world =
        test_world(EMPTY_WORLD "[shape.bar]\nkind = box\ncenter = 0 0 0\n"
                               "half_size = 20 2 2\nrotation = 0 0 0.38268 0.92388\n");
    assert_true(value_at(world, vec3(10, 10, 0)) < 0);
    assert_true(value_at(world, vec3(10, -10, 0)) > 0);
    test_world_free(world);
}

TEST(a_blend_fills_the_crease_and_nothing_far_from_it)
{
    TestWorld *sharp = test_world(PLANE_WORLD(0.5) SPHERE("0 0 0", 10));
    TestWorld *blended = test_world(PLANE_WORLD(0.5) SPHERE("0 0 0", 10) "blend = 4\n");
    assert_near(test_ground(sharp, 11, 0), 0.5, 0.01);
    assert_true(test_ground(blended, 11, 0) > 1);
    assert_near(test_ground(blended, 16, 0), 0.5, 0.01);
    assert_near(test_ground(blended, 0, 0), 10, 0.01);
    test_world_free(sharp);
    test_world_free(blended);
}

static int material_below(TestWorld *world, double x, int lod)
{
    Traced traced =
        test_trace(world, vec3(x, 500, 0.3), vec3(0, -1, 0), (Range){0, 1000}, RAY_FIRST, lod);
    REQUIRE(traced.has_hit);
    return traced.hit.material;
}

TEST(the_surface_shows_its_material_at_every_level)
{
    TestWorld *world = test_world(PLANE_WORLD(0.5) SPHERE(
        "0 -30 0",
        37) "material = snow\n"
            "[shape.deep]\nop = subtract\nkind = sphere\ncenter = 200 0 0\nradius = 40\n"
            "[shape.shallow]\nop = subtract\nkind = sphere\ncenter = -200 38 0\nradius = 40\n");
    for (int lod = 0; lod <= 3; lod++) {
        assert_int_equal(material_below(world, 0, lod), MATERIAL_SNOW);
        assert_int_equal(material_below(world, 100, lod), MATERIAL_GRASS);
        assert_int_equal(material_below(world, 200, lod), MATERIAL_ROCK);
        assert_int_equal(material_below(world, -200, lod), MATERIAL_DIRT);
    }
    assert_int_equal(material_below(world, 1e5, MAX_LOD), MATERIAL_GRASS);
    test_world_free(world);
}

TEST(a_plane_far_up_loses_no_precision)
{
    TestWorld *world = test_world(PLANE_WORLD(16000000.25));
    Traced traced =
        test_trace(world, vec3(0, 16000010, 0), vec3(0, -1, 0), (Range){0, 20}, RAY_FIRST, 0);
    assert_near(traced.hit.t, 9.75, 1e-6);
    test_world_free(world);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_value_depends_on_its_point_alone),
        cmocka_unit_test(bounds_never_hide_a_surface_and_skip_most_empty_space),
        cmocka_unit_test(the_noise_is_frozen),
        cmocka_unit_test(the_default_world_has_hills_overhangs_and_caves_above_cave_depth),
        cmocka_unit_test(each_shape_has_its_volume),
        cmocka_unit_test(a_rotation_is_right_handed),
        cmocka_unit_test(a_blend_fills_the_crease_and_nothing_far_from_it),
        cmocka_unit_test(the_surface_shows_its_material_at_every_level),
        cmocka_unit_test(a_plane_far_up_loses_no_precision),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
