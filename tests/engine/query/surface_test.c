/* Tests rays on the field, and a request's shapes on both the field and the mesh. */
#include <stdio.h>

#include "support/world.h"

static const Vec3 places[] = {{{0, 0, 0}}, {{6e6, 0, -6e6}}};

enum {
    SHAPE_COUNT = 7,
    PROBES = 400,
};

static Ray random_ray(Random *random, Vec3 place, double spread)
{
    Vec3 from = random_in_cube(random, spread);
    Vec3 way = vec3_sub(random_in_cube(random, spread / 2), from);
    return (Ray){vec3_add(place, from), vec3_normalize(way), {1, 2.5 * spread}};
}

typedef bool IsSolid(const void *context, Vec3 point);

/* Checks that the three ray modes agree with each other, and with points along the ray. Returns the
 * first hit. */
static Traced check_ray(TestWorld *world, Ray ray, RayOptions options, IsSolid *is_solid,
                        const void *context)
{
    Traced first = test_trace_with(world, ray, options);
    options.mode = RAY_ANY;
    Traced any = test_trace_with(world, ray, options);
    options.mode = RAY_SPANS;
    Traced all = test_trace_with(world, ray, options);
    assert_int_equal(first.error | any.error | all.error, ERROR_NONE);
    assert_int_equal(any.inside || any.has_hit, all.span_count > 0);
    assert_int_equal(first.inside || first.has_hit, all.span_count > 0);
    if (first.has_hit) {
        assert_near(first.hit.t, first.inside ? all.spans[0].max : all.spans[0].min, 1e-3);
        assert_int_not_equal(first.hit.entering, first.inside);
        assert_near(vec3_length(first.hit.normal), 1, 1e-6);
    }
    for (int i = 0; i < PROBES; i++) {
        double t = ray.t.min + (ray.t.max - ray.t.min) * (i + 0.5) / PROBES;
        bool in_span = false;
        double to_end = INFINITY;
        for (size_t j = 0; j < all.span_count; j++) {
            in_span |= t > all.spans[j].min && t < all.spans[j].max;
            to_end = MIN(to_end, MIN(fabs(t - all.spans[j].min), fabs(t - all.spans[j].max)));
        }
        EXPECT(to_end < 2e-3 || in_span == is_solid(context, ray_at(&ray, t)), "at t = %g", t);
    }
    return first;
}

static bool is_solid_over_plane(const void *context, Vec3 point)
{
    const ShapeSet *shape_set = context;
    double value = point.y - 0.5;
    for (size_t i = 0; i < shape_set->count; i++)
        value = shape_combine(&shape_set->shapes[i], value,
                              shape_distance(&shape_set->shapes[i], point));
    return value < 0;
}

static ShapeSet random_shapes(Random *random, Vec3 place, bool blended)
{
    ShapeSet shape_set = {.shapes = calloc(SHAPE_COUNT, sizeof(Shape)), .count = SHAPE_COUNT};
    REQUIRE(shape_set.shapes);
    for (size_t i = 0; i < SHAPE_COUNT; i++) {
        Shape *shape = &shape_set.shapes[i];
        *shape = test_random_brush(random, place, 6).shape;
        shape->op = random_int(random, 0, 11) ? (ShapeOp)random_int(random, 0, 1) : OP_INTERSECT;
        shape->blend *= blended;
    }
    REQUIRE(shape_set_index(&shape_set));
    return shape_set;
}

TEST(compositions_agree_with_point_tests_on_both_surfaces)
{
    Random random = random_seeded(1);
    TestWorld *world = test_world(PLANE_WORLD(0.5));
    int shape_hits = 0;
    for (int round = 0; round < 120; round++) {
        bool blended = round % 3 == 0;
        ShapeSet shape_set = random_shapes(&random, places[round % 2], blended);
        for (int i = 0; i < 10; i++) {
            Ray ray = random_ray(&random, places[round % 2], 14);
            RayOptions options = {.surface = (Surface)(i % 2), .shape_set = &shape_set};
            Traced first = check_ray(world, ray, options, is_solid_over_plane, &shape_set);
            if (blended || !first.has_hit || first.hit.shape < 0)
                continue;
            assert_near(shape_distance(&shape_set.shapes[first.hit.shape], first.hit.position), 0,
                        1e-6);
            assert_int_equal(vec3_dot(first.hit.normal, ray.direction) < 0, first.hit.entering);
            shape_hits++;
        }
        shape_set_free(&shape_set);
    }
    assert_true(shape_hits > 100);
    test_world_free(world);
}

static bool is_solid_in_world(const void *world, Vec3 point)
{
    return test_sample((TestWorld *)world, point).solid;
}

TEST(marched_noise_and_edits_agree_with_samples_and_make_no_mesh)
{
    Random random = random_seeded(2);
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        TestWorld *world = test_world("[noise]\nseed = %d\namplitude = 15\nwavelength = 60\n",
                                      random_int(&random, 0, 1000000));
        int hits = 0;
        for (int round = 0; round < 60; round++) {
            if (round >= 30)
                test_brush(world, test_random_brush(&random, places[i], 12));
            hits += check_ray(world, random_ray(&random, places[i], 30),
                              (RayOptions){.surface = SURFACE_FIELD}, is_solid_in_world, world)
                        .has_hit;
        }
        assert_true(hits > 15);
        assert_int_equal(world->world->chunks.primaries_made, 0);
        test_world_free(world);
    }
}

static void check_bounds_and_heights(TestWorld *world, Random *random, Vec3 place)
{
    const Source *source = world->config.world.field.source;
    double difference = 0;
    for (int round = 0; round < 40; round++) {
        Vec3 top = vec3_add(place, random_in_cube(random, 50));
        double ground = test_ground(world, top.x, top.z);
        top.y = 1e4;
        Traced field = test_trace_with(world, (Ray){top, vec3(0, -1, 0), {0, 2e4}},
                                       (RayOptions){.surface = SURFACE_FIELD});
        assert_true(field.has_hit);
        difference += MIN(fabs(field.hit.position.y - ground), 1) / 40;
        for (int i = 0; i < 500; i++) {
            Vec3 point = vec3_add(field.hit.position, random_in_cube(random, 30));
            Vec3 way = vec3_normalize(random_in_cube(random, 1));
            DistanceBound here = source->distance_bound(source, point, way);
            double step = random_between(random, 0, MIN(here.horizon, 2));
            double there = source->distance_bound(source, vec3_step(point, way, step), way).value;
            assert_near(there, here.value, here.slope * step + 1e-3);
            step = random_between(random, 0.5, 1) * MIN(here.clearance, 1e4);
            there = source->distance_bound(source, vec3_step(point, way, step), way).value;
            assert_true((there < 0) == (here.value < 0) || fabs(there) < 1e-3);
        }
    }
    EXPECT(difference < 0.15, "the surfaces differ by %g", difference);
    test_world_free(world);
}

TEST(slope_bounds_are_true_and_the_two_surfaces_lie_together)
{
    Random random = random_seeded(3);
    for (int round = 0; round < 6; round++) {
        check_bounds_and_heights(
            test_world("[noise]\nseed = %d\n", random_int(&random, 0, 1000000)), &random,
            places[round % 2]);
    }
    uint16_t pixels[33 * 33];
    for (size_t i = 0; i < COUNT_OF(pixels); i++)
        pixels[i] = (uint16_t)(random_int(&random, 0, 9) ? 0 : random_int(&random, 0, 20) << 8);
    Path path = scratch_write("spikes.hgt", pixels, sizeof pixels);
    check_bounds_and_heights(test_world("[world]\nsource = heightmap\n[heightmap]\nfile = %s\n"
                                        "spacing = 9\n",
                                        path.text),
                             &random, vec3_splat(0));
}

TEST(a_long_graze_is_answered)
{
    TestWorld *world = test_world("[noise]\namplitude = 4\n");
    Ray ray = {vec3(0, test_ground(world, 0, 0) + 0.1, 0), vec3(1, 0, 0.3), {0, 1e4}};
    Traced traced = test_trace_with(world, ray, (RayOptions){RAY_SPANS, SURFACE_FIELD, 0, NULL});
    assert_int_equal(traced.error, ERROR_NONE);
    assert_true(traced.span_count > 2);
    test_world_free(world);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(compositions_agree_with_point_tests_on_both_surfaces),
        cmocka_unit_test(marched_noise_and_edits_agree_with_samples_and_make_no_mesh),
        cmocka_unit_test(slope_bounds_are_true_and_the_two_surfaces_lie_together),
        cmocka_unit_test(a_long_graze_is_answered),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
