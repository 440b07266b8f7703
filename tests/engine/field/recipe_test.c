/* The promises of the recipe source, over random graphs. */
#include <inttypes.h>

#include "engine/field/field.h"
#include "support/graphs.h"
#include "support/layout.h"

typedef struct Sampled {
    Field field;
    Samples *samples;
} Sampled;

static uint64_t seed; /* of the recipe in hand */

#define CHECK(condition) EXPECT(condition, "recipe %" PRIu64 ": %s", seed, #condition)

static double cell_size(void)
{
    return seed % 3 ? 1 : 0.7;
}

static Sampled sampled_of(Source *source)
{
    REQUIRE(source);
    const Sampled sampled = {{source, .cell_size = source->cell_size},
                             samples_create(source->scratch_bytes)};
    REQUIRE(sampled.samples);
    return sampled;
}

static Source *next_source(Random *random)
{
    Source *source = NULL;
    while (!source) {
        seed = random_next(random);
        source = random_recipe(seed, cell_size(), simd_detect());
    }
    return source;
}

static void sampled_free(Sampled *sampled)
{
    field_free(&sampled->field);
    samples_destroy(sampled->samples);
}

static Fill sample(Sampled *sampled, Grid grid, Coverage coverage)
{
    const Fill fill = field_sample_columns(&sampled->field, grid, sampled->samples);
    field_fill(&sampled->field, sampled->samples, coverage);
    return fill;
}

static Grid random_grid(Random *random)
{
    Grid grid = {.lod = random_int(random, 0, 1) ? 0 : random_int(random, 0, 8)};
    const int thin = random_int(random, 0, 2);
    const int far = random_int(random, 0, 7) ? 0 : random_int(random, -16000000, 16000000);
    for (int axis = 0; axis < 3; axis++) {
        grid.size[axis] = axis == thin ? random_int(random, 1, 4)
                                       : random_int(random, 1, random_int(random, 8, 70));
        grid.origin[axis] = ((random_int(random, -40, 40) + (axis == 0 ? far : 0)) >> grid.lod) -
                            grid.size[axis] / 2;
    }
    return grid;
}

static float value_of(const Sampled *sampled, const float *array, const int32_t at[3])
{
    return array[samples_index_of(sampled->samples, at)];
}

static bool same_bits(float a, float b)
{
    return a == b && signbit(a) == signbit(b);
}

/* Points on the edges that lie within `points`, but for its last rows. */
enum {
    MOST_POINTS = 200
};

static void assert_same_materials(Random *random, Extent points, const Sampled *a, const Sampled *b)
{
    Edge edges[2][MOST_POINTS];
    float fractions[MOST_POINTS];
    const size_t count = (size_t)random_int(random, 1, MOST_POINTS);
    for (size_t i = 0; i < count; i++) {
        int32_t at[3];
        for (int axis = 0; axis < 3; axis++) {
            if (points.max[axis] == points.min[axis])
                return;
            at[axis] = random_int(random, points.min[axis], points.max[axis] - 1);
        }
        edges[0][i] = grid_edge_at(&a->samples->grid, at);
        edges[1][i] = grid_edge_at(&b->samples->grid, at);
        edges[0][i].axis = edges[1][i].axis = (uint8_t)random_int(random, 0, 2);
        fractions[i] = (float)random_int(random, 0, 7) / 7;
    }
    uint8_t materials[2][MOST_POINTS];
    field_materials(&a->field, a->samples, edges[0], fractions, count, materials[0]);
    field_materials(&b->field, b->samples, edges[1], fractions, count, materials[1]);
    CHECK(memcmp(materials[0], materials[1], count) == 0);
}

TEST(a_value_is_the_same_pruned_or_not_on_any_grid_and_instruction_set)
{
    Random random = random_seeded(1);
    for (int round = 0; round < 400; round++) {
        Sampled fast = sampled_of(next_source(&random));
        Sampled plain = sampled_of(random_recipe(seed, cell_size(), SIMD_OFF));
        if (round % 2)
            recipe_stop_pruning(plain.field.source);
        for (int i = 0; i < 4; i++) {
            const Grid grid = random_grid(&random);
            Grid other = grid;
            for (int axis = 0; axis < 3; axis++) {
                other.size[axis] =
                    random_int(&random, MAX(grid.size[axis] - 9, 1), grid.size[axis]);
                other.origin[axis] += random_int(&random, 0, grid.size[axis] - other.size[axis]);
            }
            sample(&fast, grid, COVER_ALL);
            sample(&plain, other, COVER_ALL);
            EXTENT_EACH (at, grid_extent(other)) {
                CHECK(same_bits(value_of(&fast, fast.samples->value, at),
                                value_of(&plain, plain.samples->value, at)));
                CHECK(same_bits(value_of(&fast, fast.samples->ground, at),
                                value_of(&plain, plain.samples->ground, at)));
            }
            for (int call = 0; call < 2; call++)
                assert_same_materials(&random, grid_extent(other), &fast, &plain);
        }
        sampled_free(&fast);
        sampled_free(&plain);
    }
}

static bool is_near_surface(const Sampled *sampled, const int32_t center[3])
{
    const float *values = sampled->samples->value;
    EXTENT_EACH (at, extent_meet(extent_grow(extent_at(center), 2, 2),
                                 grid_extent(sampled->samples->grid))) {
        if ((value_of(sampled, values, at) < 0) != (value_of(sampled, values, center) < 0))
            return true;
    }
    return false;
}

TEST(covering_only_the_surface_keeps_every_sign_and_the_values_near_it)
{
    Random random = random_seeded(2);
    size_t skipped = 0;
    for (int round = 0; round < 150; round++) {
        Sampled all = sampled_of(next_source(&random));
        Sampled some = sampled_of(random_recipe(seed, cell_size(), simd_detect()));
        const Grid grid = random_grid(&random);
        sample(&all, grid, COVER_ALL);
        sample(&some, grid, COVER_SURFACE);
        EXTENT_EACH (at, grid_extent(grid)) {
            const float value = value_of(&all, all.samples->value, at);
            const float kept = value_of(&some, some.samples->value, at);
            CHECK((kept < 0) == (value < 0) && (kept == value || !is_near_surface(&all, at)));
            skipped += kept != value;
        }
        sampled_free(&all);
        sampled_free(&some);
    }
    assert_true(skipped > 10000);
}

TEST(bounds_hold_every_sample)
{
    Random random = random_seeded(3);
    int rejected = 0;
    for (int round = 0; round < 400; round++) {
        Sampled sampled = sampled_of(next_source(&random));
        const Source *source = sampled.field.source;
        recipe_stop_pruning(sampled.field.source);
        Sampled pruned = sampled_of(random_recipe(seed, cell_size(), simd_detect()));
        for (int i = 0; i < 4; i++) {
            const Grid grid = random_grid(&random);
            sample(&sampled, grid, COVER_ALL);
            rejected += field_sample_columns(&pruned.field, grid, pruned.samples) != FILL_MIXED;
            const Range by_slabs = pruned.samples->natural_range;
            const Range by_box = source->bounds(source, grid_box(&grid));
            EXTENT_EACH (at, grid_extent(grid)) {
                const float value = value_of(&sampled, sampled.samples->value, at);
                CHECK(value >= by_box.min && value <= by_box.max);
                CHECK(value >= by_slabs.min && value <= by_slabs.max);
            }
        }
        sampled_free(&sampled);
        sampled_free(&pruned);
    }
    assert_true(rejected > 200);
}

TEST(a_single_point_agrees_with_the_grid)
{
    Random random = random_seeded(4);
    int points = 0;
    int other_signs = 0;
    int other_materials = 0;
    for (int round = 0; round < 300; round++) {
        Sampled sampled = sampled_of(next_source(&random));
        const Source *source = sampled.field.source;
        const bool has_shapes = recipe_facts(source).shapes > 0; /* a grid nudges those */
        for (int i = 0; i < 20; i++, points++) {
            const Extent cell = extent_around(box_grow((Box){0}, 50));
            const Grid grid = {0,
                               {random_int(&random, cell.min[0], cell.max[0]),
                                (int32_t)(i * 5 - 50), round % 99 - 50},
                               {2, 2, 2}};
            const Vec3 point = grid_point(&grid, 0, 0, 0);
            sample(&sampled, grid, COVER_ALL);
            const double value = source->distance_bound(source, point, vec3(0, 1, 0)).value;
            CHECK(has_shapes ||
                  fabs(value - sampled.samples->value[0]) <= 1e-3 * (1 + fabs(value)));
            other_signs += (value < 0) != (sampled.samples->value[0] < 0);
            uint8_t material;
            field_materials(&sampled.field, sampled.samples, &(Edge){0}, &(float){0}, 1, &material);
            other_materials += material != field_material_at(&sampled.field, point);
        }
        sampled_free(&sampled);
    }
    assert_in_range(other_signs + other_materials, 0, points / 200);
}

/* Dense sampling may miss a thin wall, but what it finds, a march must not pass. */
TEST(a_march_passes_no_surface_that_dense_sampling_finds)
{
    Random random = random_seeded(5);
    int hits = 0;
    int exhausted = 0;
    for (int round = 0; round < 150; round++) {
        Source *source = next_source(&random);
        int64_t steps = 20000;
        const Marcher marcher = {(DistanceBound(*)(const void *, Vec3, Vec3))source->distance_bound,
                                 source, &steps};
        Ray ray = {random_in_cube(&random, 40), .t = {0, 60}};
        ray.direction = vec3_normalize(vec3_sub(random_in_cube(&random, 20), ray.origin));
        const bool is_inside = march_is_inside(&marcher, &ray);
        Boundary boundary = {.t = ray.t.max};
        const MarchResult result = march(&marcher, &ray, &boundary);
        hits += result == MARCH_CROSSED;
        exhausted += result == MARCH_EXHAUSTED;
        int passed = 0;
        for (int i = 0; i < (boundary.t - 0.01) * 16 && result != MARCH_EXHAUSTED; i++)
            passed += (source->distance_bound(source, ray_at(&ray, i / 16.0), ray.direction).value <
                       0) != is_inside;
        CHECK(passed <= 1); /* one may lie in a wall that is thinner than the least step */
        source->destroy(source);
    }
    assert_true(hits > 40 && exhausted < 15);
}

TEST(mixed_levels_have_no_open_edge)
{
    Random random = random_seeded(6);
    for (int sealed = 0; sealed < 8;) {
        Source *source = next_source(&random);
        TestWorld *world = test_world_with(source);
        Layout layout = layout_around((ChunkKey){.lod = 2});
        layout_split_randomly(&layout, world, &random, 5);
        Soup soup = {0};
        soup_add_layout(&soup, &layout, world);
        CHECK(soup_open_edges(&soup, &layout.box) == 0);
        sealed += soup_count(&soup) > 0;
        soup_free(&soup);
        layout_free(&layout);
        test_world_free(world);
    }
}

/* A chain of `count` shapes, cut out of level ground or joined to it. */
static Source *ground_with_shapes(uint64_t shapes_seed, int count, bool is_grouped)
{
    Random random = {shapes_seed};
    Graph *graph = graph_create(1, 1);
    REQUIRE(graph);
    const NodeId rough =
        graph_noise(graph, OPCODE_NOISE3, (NoiseSpec){9, 9, .octaves = 1}, (NodeId[3]){0});
    RecipeRoots roots = {.solid = graph_coordinate(graph, 1)};
    for (int i = 0; i < count; i++) {
        NodeId term = random_shape(graph, &random, 50);
        term = i % 2 ? graph_binary(graph, OPCODE_ADD, term, rough) : term;
        if (!is_grouped) /* no group passes through this maximum, which changes nothing */
            term = graph_binary(graph, OPCODE_MAX, term, graph_constant(graph, -1e20));
        roots.solid = shapes_seed % 2 ? graph_binary(graph, OPCODE_MIN, roots.solid, term)
                                      : graph_binary(graph, OPCODE_MAX, roots.solid,
                                                     graph_unary(graph, OPCODE_NEGATE, term));
    }
    roots.ground = roots.solid;
    return recipe_create(graph, &roots, simd_detect(), &(Error){0});
}

TEST(shapes_are_grouped_without_changing_a_bit)
{
    Random random = random_seeded(7);
    for (int round = 0; round < 20; round++) {
        seed = random_next(&random);
        Sampled grouped = sampled_of(ground_with_shapes(seed, 40, true));
        Sampled apart = sampled_of(ground_with_shapes(seed, 40, false));
        CHECK(recipe_facts(grouped.field.source).instructions < 12);
        CHECK(recipe_facts(apart.field.source).instructions > 120);
        const Grid grid = random_grid(&random);
        sample(&grouped, grid, COVER_ALL);
        sample(&apart, grid, COVER_ALL);
        EXTENT_EACH (at, grid_extent(grid))
            CHECK(same_bits(value_of(&grouped, grouped.samples->value, at),
                            value_of(&apart, apart.samples->value, at)));
        sampled_free(&grouped);
        sampled_free(&apart);
    }
    Source *many = ground_with_shapes(1, 20000, true);
    REQUIRE(many && recipe_facts(many).shapes == 20000);
    many->destroy(many);
    assert_null(ground_with_shapes(1, 20000, false));
}

TEST(noise_is_about_minus_one_to_one)
{
    Random random = random_seeded(8);
    for (int kind = 0; kind < 8; kind++) {
        Graph *graph = graph_create(1, 1);
        REQUIRE(graph);
        const NoiseSpec spec = {7.3, 7.3, 0.5, .octaves = kind & 1 ? 5 : 1, .is_ridged = kind & 4};
        const NodeId noise =
            graph_noise(graph, kind & 2 ? OPCODE_NOISE3 : OPCODE_NOISE2, spec, (NodeId[3]){0});
        Source *source =
            recipe_create(graph, &(RecipeRoots){noise, .ground = noise}, SIMD_OFF, &(Error){0});
        REQUIRE(source);
        int outside = 0;
        double largest = 0;
        for (int i = 0; i < 5000; i++) {
            const double value =
                source->distance_bound(source, random_in_cube(&random, 1e4), vec3(0, 1, 0)).value /
                recipe_facts(source).solid_scale;
            outside += fabs(value) > 1;
            largest = MAX(largest, fabs(value));
        }
        assert_true(outside < 25 && largest > 0.8);
        source->destroy(source);
    }
}

TEST(noise_in_3d_changes_as_often_along_each_axis)
{
    Graph *graph = graph_create(1, 1);
    REQUIRE(graph);
    const NodeId noise =
        graph_noise(graph, OPCODE_NOISE3, (NoiseSpec){12, 12, .octaves = 1}, (NodeId[3]){0});
    Sampled sampled = sampled_of(
        recipe_create(graph, &(RecipeRoots){noise, .ground = noise}, SIMD_OFF, &(Error){0}));
    double changes[3] = {0};
    for (int32_t i = 0; i < 20; i++) {
        const Grid grid = {0, {100 * i, 77 * i, 0}, {34, 34, 34}};
        sample(&sampled, grid, COVER_ALL);
        EXTENT_EACH (at, extent_grow(grid_extent(grid), 0, -1)) {
            const float *value = sampled.samples->value + samples_index_of(sampled.samples, at);
            for (int axis = 0; axis < 3; axis++)
                changes[axis] += (*value < 0) != (value[sampled.samples->stride[axis]] < 0);
        }
    }
    assert_near(changes[1] / changes[0], 1, 0.15);
    assert_near(changes[2] / changes[0], 1, 0.15);
    sampled_free(&sampled);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_value_is_the_same_pruned_or_not_on_any_grid_and_instruction_set),
        cmocka_unit_test(covering_only_the_surface_keeps_every_sign_and_the_values_near_it),
        cmocka_unit_test(bounds_hold_every_sample),
        cmocka_unit_test(a_single_point_agrees_with_the_grid),
        cmocka_unit_test(a_march_passes_no_surface_that_dense_sampling_finds),
        cmocka_unit_test(mixed_levels_have_no_open_edge),
        cmocka_unit_test(shapes_are_grouped_without_changing_a_bit),
        cmocka_unit_test(noise_in_3d_changes_as_often_along_each_axis),
        cmocka_unit_test(noise_is_about_minus_one_to_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
