#include "support/layout.h"

#define DOWN vec3(0, -1, 0)
#define UP vec3(0, 1, 0)

static Traced first_hit(TestWorld *world, Vec3 origin, Vec3 direction, double t_max)
{
    return test_trace(world, origin, direction, (Range){0, t_max}, RAY_FIRST, 0);
}

static Traced spans_of(TestWorld *world, Vec3 origin, Vec3 direction, double t_max)
{
    return test_trace(world, origin, direction, (Range){0, t_max}, RAY_SPANS, 0);
}

static size_t compare_with_brute_force(TestWorld *world, const Soup *soup, Vec3 from, Vec3 to,
                                       int lod)
{
    Vec3 direction = vec3_sub(to, from);
    Range t = {vec3_length(direction) / 8, vec3_length(direction)};
    double ends[512];
    Traced first = test_trace(world, from, direction, t, RAY_FIRST, lod);
    size_t hits = soup_crossings(soup, from, direction, t, ends + first.inside, 500);
    assert_int_equal(first.has_hit, hits > 0);
    if (first.has_hit) {
        assert_near(first.hit.t, ends[first.inside], 1e-4);
        assert_int_not_equal(first.hit.entering, first.inside);
        assert_int_equal(vec3_dot(first.hit.normal, direction) < 0, first.hit.entering);
    }
    Traced any = test_trace(world, from, direction, t, RAY_ANY, lod);
    assert_int_equal(any.inside || any.has_hit, first.inside || first.has_hit);

    size_t count = hits + first.inside;
    if (first.inside)
        ends[0] = t.min;
    if (count % 2)
        ends[count++] = t.max;
    Traced spans = test_trace(world, from, direction, t, RAY_SPANS, lod);
    assert_int_equal(spans.span_count, count / 2);
    for (size_t i = 0; i < count / 2; i++) {
        assert_near(spans.spans[i].min, ends[2 * i], 1e-4);
        assert_near(spans.spans[i].max, ends[2 * i + 1], 1e-4);
    }
    return hits;
}

TEST(rays_agree_with_brute_force_near_far_and_coarse)
{
    const ChunkKey corners[] = {{0, {0, 0, 0}}, {1, {-100872, 0, 30015}}, {4, {3, 0, 3}}};
    Random random = random_seeded(1);
    for (size_t i = 0; i < COUNT_OF(corners); i++) {
        TestWorld *world =
            test_world("[server]\nsimd = %s\n[noise]\nseed = %d\namplitude = 15\nwavelength = 60\n",
                       i % 2 ? "off" : "auto", random_int(&random, 0, 1000000));
        Layout layout = layout_around(corners[i]);
        Soup soup = {0};
        soup_add_layout(&soup, &layout, world);
        size_t hits = 0;
        for (int round = 0; round < 100; round++) {
            Vec3 middle = box_center(layout.box);
            double reach = (CHUNK_CELLS << corners[i].lod) - 0.1;
            Vec3 from = vec3_add(middle, random_in_cube(&random, reach));
            Vec3 to = vec3_add(middle, random_in_cube(&random, reach));
            hits += compare_with_brute_force(world, &soup, from, to, corners[i].lod);
        }
        assert_true(hits > 30);
        soup_free(&soup);
        layout_free(&layout);
        test_world_free(world);
    }
}

static bool in_a_span(const Traced *traced, double t)
{
    for (size_t i = 0; i < traced->span_count; i++) {
        if (t >= traced->spans[i].min && t <= traced->spans[i].max)
            return true;
    }
    return false;
}

/* These rays run along lattice lines and through vertices and edges. One slip or double count
 * would leave the rest of the ray on the wrong side. */
TEST(rays_through_lattice_points_know_which_are_solid)
{
    Random random = random_seeded(2);
    uint64_t seed = random_next(&random);
    TestWorld *world = test_world_of(static_noise, &seed);
    for (int round = 0; round < 4000; round++) {
        int32_t point[3];
        int32_t step[3];
        for (int axis = 0; axis < 3; axis++) {
            point[axis] = random_int(&random, -8, 8) + (round % 2 ? 0 : 6455808);
            step[axis] = random_int(&random, -2, 2);
        }
        Vec3 direction = vec3(step[0], step[1], step[2]);
        double pitch = vec3_length(direction);
        if (pitch == 0)
            continue;
        /* The ray starts a fraction of a step early, often exactly on a triangle. */
        double lead = random_int(&random, 1, 3) / 4.0;
        Vec3 origin = vec3_step(vec3(point[0], point[1], point[2]), direction, -lead);
        Traced traced = spans_of(world, origin, direction, 10 * pitch);
        for (int i = 0; i < 10; i++) {
            assert_int_equal(in_a_span(&traced, (i + lead) * pitch),
                             static_noise(point, &seed) < 0);
            for (int axis = 0; axis < 3; axis++)
                point[axis] += step[axis];
        }
        for (size_t i = 1; i < traced.span_count; i++)
            assert_true(traced.spans[i - 1].max < traced.spans[i].min);
    }
    test_world_free(world);
}

TEST(whole_number_origins_hit)
{
    TestWorld *world = test_world(PLANE_WORLD(0.5));
    Traced traced = first_hit(world, vec3(16, 10, 16), DOWN, 100);
    assert_true(traced.has_hit && traced.hit.entering && !traced.inside);
    assert_near(traced.hit.t, 9.5, 0);
    assert_near(traced.hit.normal.y, 1, 0);
    assert_true(first_hit(world, vec3(16, 10, 16), DOWN, 9.5).has_hit);
    assert_false(first_hit(world, vec3(16, 10, 16), DOWN, 9.4999).has_hit);
    test_world_free(world);
}

TEST(axis_rays_cross_a_sphere_once_with_either_zero)
{
    TestWorld *world = test_world(EMPTY_WORLD SPHERE("0 0 0", 20));
    for (int i = 0; i < 2 * FACE_COUNT; i++) {
        Vec3 direction = vec3_splat(i < FACE_COUNT ? 0.0 : -0.0);
        direction.at[i % FACE_COUNT / 2] = i % 2 ? 1 : -1;
        Traced traced = spans_of(world, vec3_scale(direction, -50), direction, 100);
        assert_int_equal(traced.span_count, 1);
        assert_near(traced.spans[0].min, 30, 0.01);
        assert_near(traced.spans[0].max, 70, 0.01);
    }
    test_world_free(world);
}

TEST(negative_coordinates_round_down)
{
    TestWorld *world = test_world(EMPTY_WORLD SPHERE("20 -40 -30", 50));
    Layout layout = layout_around((ChunkKey){0});
    Soup soup = {0};
    soup_add_layout(&soup, &layout, world);
    double expected[4];
    REQUIRE(soup_crossings(&soup, vec3(-0.5, 10, -16.5), DOWN, (Range){0, 20}, expected, 4) > 0);
    assert_near(first_hit(world, vec3(-0.5, 10, -16.5), DOWN, 20).hit.t, expected[0], 1e-9);
    soup_free(&soup);
    layout_free(&layout);
    test_world_free(world);
}

TEST(a_ray_from_inside_leaves_by_a_true_hit)
{
    TestWorld *world = test_world(PLANE_WORLD(0.5));
    Traced traced = first_hit(world, vec3(0, -5, 0), UP, 100);
    assert_true(traced.inside && traced.has_hit && !traced.hit.entering);
    assert_near(traced.hit.t, 5.5, 0);
    assert_near(traced.hit.normal.y, 1, 0);
    assert_true(first_hit(world, vec3(0.3, 0.49, 0.3), vec3(1, 0, 0), 1000).inside);
    assert_false(first_hit(world, vec3(0.3, 0.51, 0.3), vec3(1, 0, 0), 1000).inside);
    test_world_free(world);
}

TEST(a_ray_that_starts_on_the_surface_starts_in_air)
{
    TestWorld *world = test_world(PLANE_WORLD(0.5));
    const Vec3 on = vec3(3, 0.5, 4.25);
    Traced down = first_hit(world, on, DOWN, 10);
    assert_true(!down.inside && down.has_hit && down.hit.entering && down.hit.t == 0);
    assert_int_equal(spans_of(world, on, UP, 10).span_count, 0);
    assert_int_equal(spans_of(world, on, vec3(1, 0, 1), 100).span_count, 0);
    test_world_free(world);
}

TEST(terrain_that_is_not_cached_is_made)
{
    TestWorld *world = test_world(EMPTY_WORLD SPHERE("0 0 0", 500));
    assert_near(first_hit(world, vec3(0, 600, 0), DOWN, 1000).hit.t, 100, 0.01);
    uint64_t made = world->world->chunks.primaries_made;
    assert_near(first_hit(world, vec3(0, 600, 0), DOWN, 1000).hit.t, 100, 0.01);
    assert_int_equal(world->world->chunks.primaries_made, made);
    assert_near(first_hit(world, vec3(0, 1e12, 0), DOWN, 2e12).hit.position.y, 500, 0.01);
    test_world_free(world);
}

TEST(a_chunk_that_was_passed_over_is_looked_at_again_at_each_revision_that_changed_it)
{
    TestWorld *world = test_world(PLANE_WORLD(0.5));
    const Snapshot *snapshots[3];
    for (int revision = 0; revision < 3; revision++) {
        snapshots[revision] = snapshot_hold(world->reader.snapshot);
        test_brush(world, test_sphere(revision ? BRUSH_SUBTRACT : BRUSH_ADD, vec3(80, 9, 5),
                                      3 + revision, 0));
    }
    Random random = random_seeded(3);
    for (int round = 0; round < 40; round++) {
        int revision = random_int(&random, 0, 2);
        test_read(world, snapshot_hold(snapshots[revision]));
        assert_int_equal(first_hit(world, vec3(0, 9, 5), vec3(1, 0, 0), 200).has_hit,
                         revision == 1);
    }
    for (int revision = 0; revision < 3; revision++)
        snapshot_release(snapshots[revision]);
    test_world_free(world);
}

TEST(lengths_are_metres_at_any_cell_size)
{
    TestWorld *world =
        test_world("[world]\nsource = plane\ncell_size = 0.25\n[plane]\nheight = 3.125\n");
    for (int lod = 0; lod < 3; lod++) {
        Traced traced =
            test_trace(world, vec3(1, 10, 1), vec3(0, -7, 0), (Range){2, 50}, RAY_SPANS, lod);
        assert_near(traced.spans[0].min, 6.875, 1e-9);
        assert_near(traced.spans[0].max, 50, 0);
    }
    test_world_free(world);
}

TEST(the_work_limit_is_an_error_cached_or_not_and_spares_empty_space)
{
    TestWorld *world = test_world(PLANE_WORLD(0.5));
    const Vec3 grazing = vec3(0, 0.75, 0);
    assert_int_equal(first_hit(world, grazing, vec3(1, 0, 0.9), 10000).error, ERROR_NONE);
    double limit = (double)ray_chunk_limit(1) * CHUNK_CELLS;
    for (int pass = 0; pass < 2; pass++) {
        assert_int_equal(first_hit(world, grazing, vec3(1, 0, 0), limit + 40).error,
                         ERROR_TOO_LARGE);
        assert_int_equal(first_hit(world, grazing, vec3(1, 0, 0), limit - 40).error, ERROR_NONE);
    }
    uint64_t made = world->world->chunks.primaries_made;
    Traced high = first_hit(world, vec3(-2e7, 3, 0), vec3(1, 0, 0.1), 1e9);
    assert_true(high.error == ERROR_NONE && !high.has_hit);
    assert_int_equal(spans_of(world, vec3(0, -9, 0), vec3(1, 0, 0), 1e7).span_count, 1);
    assert_int_equal(world->world->chunks.primaries_made, made);
    test_world_free(world);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rays_agree_with_brute_force_near_far_and_coarse),
        cmocka_unit_test(rays_through_lattice_points_know_which_are_solid),
        cmocka_unit_test(whole_number_origins_hit),
        cmocka_unit_test(axis_rays_cross_a_sphere_once_with_either_zero),
        cmocka_unit_test(negative_coordinates_round_down),
        cmocka_unit_test(a_ray_from_inside_leaves_by_a_true_hit),
        cmocka_unit_test(a_ray_that_starts_on_the_surface_starts_in_air),
        cmocka_unit_test(terrain_that_is_not_cached_is_made),
        cmocka_unit_test(
            a_chunk_that_was_passed_over_is_looked_at_again_at_each_revision_that_changed_it),
        cmocka_unit_test(lengths_are_metres_at_any_cell_size),
        cmocka_unit_test(the_work_limit_is_an_error_cached_or_not_and_spares_empty_space),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
