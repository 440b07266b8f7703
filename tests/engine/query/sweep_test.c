#include "support/layout.h"

#define DOWN vec3(0, -1, 0)

static double to_segment(Vec3 point, Vec3 a, Vec3 b)
{
    Vec3 along = vec3_sub(b, a);
    double part = vec3_dot(vec3_sub(point, a), along) / vec3_dot(along, along);
    return vec3_length(vec3_sub(point, vec3_step(a, along, fmin(fmax(part, 0), 1))));
}

static double to_triangle(Vec3 point, const Vec3 corners[3])
{
    Vec3 normal = vec3_cross(vec3_sub(corners[1], corners[0]), vec3_sub(corners[2], corners[0]));
    bool is_over = vec3_length(normal) > 0;
    double to_edge = INFINITY;
    for (int i = 0; i < 3; i++) {
        Vec3 a = corners[i];
        Vec3 b = corners[(i + 1) % 3];
        is_over &= vec3_dot(vec3_cross(vec3_sub(b, a), vec3_sub(point, a)), normal) >= 0;
        to_edge = MIN(to_edge, to_segment(point, a, b));
    }
    return is_over ? fabs(vec3_dot(vec3_sub(point, corners[0]), vec3_normalize(normal))) : to_edge;
}

/* Returns the distance from the body to the nearest triangle, up to a metre. The search relies on
 * the distance being convex along the body's axis. */
static double gap(const Soup *soup, Vec3 center, Capsule body)
{
    double least = body.radius + 1;
    for (size_t i = 0; i < soup_count(soup); i++) {
        const Point *points = BUFFER_ITEMS(&soup->facets, Facet)[i].corners;
        Vec3 corners[3] = {cells_from(points[0], center)};
        if (vec3_dot(corners[0], corners[0]) > pow(least + body.half_height + 1.8, 2))
            continue;
        corners[1] = cells_from(points[1], center);
        corners[2] = cells_from(points[2], center);
        Range y = {-body.half_height, body.half_height};
        while (y.max - y.min > 1e-5) {
            double low = y.min + (y.max - y.min) * 0.49;
            double high = y.min + (y.max - y.min) * 0.51;
            bool is_low =
                to_triangle(vec3(0, low, 0), corners) < to_triangle(vec3(0, high, 0), corners);
            y = is_low ? (Range){y.min, high} : (Range){low, y.max};
        }
        least = MIN(least, to_triangle(vec3(0, y.min, 0), corners));
    }
    return least - body.radius;
}

/* Checks a sweep against a body that moves by the gap at each step, and so cannot pass a triangle.
 * Returns whether the sweep hit. */
static bool check_sweep(TestWorld *world, const Soup *soup, Vec3 from, Vec3 to, Capsule body)
{
    Vec3 way = vec3_normalize(vec3_sub(to, from));
    double length = vec3_length(vec3_sub(to, from));
    Traced swept = test_sweep(world, from, way, length, body);
    double start_gap = gap(soup, from, body);
    bool buried = test_trace(world, from, way, (Range){0, 1}, RAY_FIRST, 0).inside;
    assert_int_equal(swept.error, ERROR_NONE);
    if (fabs(start_gap) < 2 * SWEEP_SKIN)
        return false;
    assert_int_equal(swept.inside, buried || start_gap < 0);
    if (swept.inside)
        return false;
    for (double t = 0; t < (swept.has_hit ? swept.hit.t : length);) {
        double room = gap(soup, vec3_step(from, way, t), body);
        EXPECT(room > -1e-4, "it went %g deep at t = %g", -room, t);
        t += MAX(room, 0.02);
    }
    if (swept.has_hit) {
        Vec3 center = vec3_step(from, way, swept.hit.t);
        assert_near(gap(soup, center, body), 0, 1e-4);
        Vec3 on_axis =
            vec3_sub(vec3_step(swept.hit.position, swept.hit.normal, body.radius), center);
        assert_near(hypot(on_axis.x, on_axis.z), 0, 1e-4);
        assert_true(fabs(on_axis.y) < body.half_height + 1e-4 &&
                    vec3_dot(swept.hit.normal, way) < 0);
    }
    return swept.has_hit;
}

TEST(sweeps_agree_with_brute_force_near_and_far)
{
    const ChunkKey corners[] = {{0, {0, 0, 0}}, {0, {187500, 0, -187500}}};
    Random random = random_seeded(1);
    for (size_t i = 0; i < COUNT_OF(corners); i++) {
        TestWorld *world = test_world("[noise]\nseed = %d\namplitude = 10\nwavelength = 40\n",
                                      random_int(&random, 0, 1000000));
        Layout layout = layout_around(corners[i]);
        Vec3 middle = box_center(layout.box);
        for (int brush = 0; brush < 20; brush++)
            test_brush(world, test_random_brush(&random, middle, 15));
        Soup soup = {0};
        soup_add_layout(&soup, &layout, world);
        int hits = 0;
        for (int round = 0; round < 70; round++) {
            Capsule body = {random_between(&random, 0.05, 2),
                            round % 2 * random_between(&random, 0, 2)};
            Vec3 from = vec3_add(middle, vec3_add(random_in_cube(&random, 16), vec3(0, 10, 0)));
            Vec3 to = vec3_add(middle, random_in_cube(&random, 20));
            hits +=
                check_sweep(world, &soup, from, round % 5 ? to : vec3(from.x, -20, from.z), body);
        }
        assert_true(hits > 10);
        soup_free(&soup);
        layout_free(&layout);
        test_world_free(world);
    }
}

TEST(a_fast_small_body_stops_at_a_thin_wall)
{
    TestWorld *world = test_world(EMPTY_WORLD);
    test_brush(world, test_box(BRUSH_ADD, vec3(5e4, 0, 0), vec3(0.25, 9, 9), MATERIAL_ROCK));
    Traced swept = test_sweep(world, vec3(0, 1, 1), vec3(1, 0, 0), 1e6, (Capsule){0.01, 0});
    assert_true(swept.has_hit);
    assert_near(swept.hit.t, 5e4 - 0.25, 0.3);
    test_world_free(world);
}

TEST(a_resting_capsule_slides_and_lifts_but_does_not_sink)
{
    Random random = random_seeded(2);
    TestWorld *world = test_world(EMPTY_WORLD "[shape.slab]\nkind = box\ncenter = 0 0 0\n"
                                              "half_size = 300 9 300\nrotation = 0.05 0 0.1 1\n");
    Vec3 up = world->config.world.field.shapes[0].axes[1];
    const Capsule body = {0.4, 0.6};
    for (int round = 0; round < 100; round++) {
        Vec3 from = vec3_add(random_in_cube(&random, 40), vec3(0, 100, 0));
        Vec3 rest = vec3_step(from, DOWN, test_sweep(world, from, DOWN, 500, body).hit.t);
        Traced slid = test_sweep(world, rest, vec3_cross(up, random_in_cube(&random, 1)), 60, body);
        assert_false(slid.inside || slid.has_hit);
        assert_false(test_sweep(world, rest, up, 5, body).has_hit);
        Traced sunk = test_sweep(world, rest, DOWN, 5, body);
        assert_true(sunk.has_hit && !sunk.inside && sunk.hit.t < 1e-6);
    }
    test_world_free(world);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sweeps_agree_with_brute_force_near_and_far),
        cmocka_unit_test(a_fast_small_body_stops_at_a_thin_wall),
        cmocka_unit_test(a_resting_capsule_slides_and_lifts_but_does_not_sink),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
