#include "engine/field/form.h"
#include "support/world.h"

static const Vec3 places[] = {{{0, 0, 0}}, {{6e6, -300, -6e6}}};

typedef struct Answers {
    bool has_hit, intersects;
    Boundary hit;
    size_t span_count;
    Span span;
} Answers;

/* Queries the shape through `form`, which may be NULL, in place of its own. */
static Answers ask(Shape shape, const RayForm *form, const Ray *ray)
{
    ShapeKind kind = *shape.kind;
    kind.form = form;
    shape.kind = &kind;
    int64_t steps_left = 1000000;
    Buffer spans = {0};
    Answers answers = {.intersects = shape_intersects(&shape, ray, &steps_left)};
    answers.has_hit = shape_first_hit(&shape, ray, &answers.hit, &steps_left);
    shape_spans(&shape, ray, false, &spans, &steps_left);
    answers.span_count = BUFFER_COUNT(&spans, Span);
    if (answers.span_count > 0)
        answers.span = *BUFFER_ITEMS(&spans, Span);
    buffer_free(&spans);
    assert_true(steps_left > 0);
    return answers;
}

static void assert_same(Answers a, Answers b)
{
    assert_int_equal(a.has_hit, b.has_hit);
    assert_int_equal(a.intersects, b.intersects);
    assert_int_equal(a.span_count, b.span_count);
    assert_near(a.span.in.t, b.span.in.t, 1e-5);
    assert_near(a.span.out.t, b.span.out.t, 1e-5);
    if (a.has_hit) {
        assert_near(a.hit.t, b.hit.t, 1e-5);
        assert_int_equal(a.hit.entering, b.hit.entering);
    }
}

static Ray random_ray(Random *random, Vec3 place)
{
    Vec3 from = random_in_cube(random, 9);
    Vec3 direction = vec3_sub(random_in_cube(random, 3), from);
    if (random_int(random, 0, 3) == 0) {
        direction = vec3_splat(0);
        direction.at[random_int(random, 0, 2)] = random_int(random, 0, 1) ? 1 : -1;
    }
    return (Ray){vec3_add(place, from),
                 vec3_normalize(direction),
                 {random_between(random, 0, 3), random_between(random, 3, 25)}};
}

TEST(closed_forms_agree_with_their_fallbacks_and_with_marching)
{
    Random random = random_seeded(1);
    int hits = 0;
    int same_normals = 0;
    for (int round = 0; round < 4000; round++) {
        Shape shape = test_random_brush(&random, places[round % 2], 1).shape;
        Ray ray = random_ray(&random, places[round % 2]);
        Answers direct = ask(shape, shape.kind->form, &ray);
        assert_same(direct, ask(shape, &(RayForm){.first_hit = shape.kind->form->first_hit}, &ray));
        if (direct.span_count && direct.span.out.t - direct.span.in.t < MARCH_LEAST_STEP)
            continue;
        Answers marched = ask(shape, NULL, &ray);
        assert_same(direct, marched);
        hits += direct.has_hit;
        same_normals += direct.has_hit && vec3_dot(direct.hit.normal, marched.hit.normal) > 0.9999;
    }
    /* Not all normals agree, because finite differences round off an edge. */
    assert_true(hits > 1000 && same_normals > hits * 0.98);
}

TEST(a_tangent_misses_and_a_start_on_the_surface_counts)
{
    for (size_t i = 0; i < 2 * COUNT_OF(places); i++) {
        Vec3 center = places[i / 2];
        Shape shape = (i % 2 ? test_sphere(BRUSH_ADD, center, 2, 1)
                             : test_box(BRUSH_ADD, center, vec3_splat(2), 1))
                          .shape;
        const RayForm *form = shape.kind->form;
        const RayForm *const forms[] = {form, &(RayForm){.first_hit = form->first_hit}, NULL};
        for (size_t j = 0; j < COUNT_OF(forms); j++) {
            Ray tangent = {vec3_add(center, vec3(-9, 2, 0)), vec3(1, 0, 0), {0, 20}};
            assert_same(ask(shape, forms[j], &tangent), (Answers){0});
            Ray inward = {vec3_add(center, vec3(0, 2, 0)), vec3(0, -1, 0), {0, 20}};
            assert_same(ask(shape, forms[j], &inward),
                        (Answers){true, true, {.entering = true}, 1, {.out.t = 4}});
            Ray outward = {inward.origin, vec3(0, 1, 0), {0, 20}};
            Answers leaving = ask(shape, forms[j], &outward);
            assert_false(leaving.intersects || leaving.span_count);
        }
    }
}

static DistanceBound look_along_a_wall(const void *scene, Vec3 point, Vec3 direction)
{
    (void)scene, (void)direction;
    return bound_of(point.y, 1, INFINITY);
}

TEST(a_march_that_runs_out_of_steps_says_so)
{
    int64_t steps_left = 100;
    Ray ray = {vec3(0, 0.01, 0), vec3(1, 0, 0), {0, 50}};
    Marcher marcher = {look_along_a_wall, NULL, &steps_left};
    assert_int_equal(march(&marcher, &ray, &(Boundary){0}), MARCH_EXHAUSTED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(closed_forms_agree_with_their_fallbacks_and_with_marching),
        cmocka_unit_test(a_tangent_misses_and_a_start_on_the_surface_counts),
        cmocka_unit_test(a_march_that_runs_out_of_steps_says_so),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
