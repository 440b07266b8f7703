/* Rays that take turns give what each gives alone. */
#include "support/world.h"

static void assert_same(const RayResult *batched, const Traced *alone, RayMode mode)
{
    assert_true(batched->inside == alone->inside && batched->has_hit == alone->has_hit);
    if (!alone->has_hit || mode == RAY_ANY)
        return;
    assert_true(batched->hit.t == alone->hit.t && batched->hit.material == alone->hit.material &&
                batched->hit.entering == alone->hit.entering);
    assert_memory_equal(&batched->hit.normal, &alone->hit.normal, sizeof(Vec3));
}

static Ray random_ray(Random *random)
{
    Ray ray = {random_in_cube(random, 60), random_in_cube(random, 1), {0, 80}};
    /* Some lie in the lattice's planes, and some are long enough to skip by cubes. */
    for (int axis = 0; axis < 3 && random_int(random, 0, 2) == 0; axis++) {
        ray.origin.at[axis] = round(ray.origin.at[axis] / 8) * 8;
        ray.direction.at[axis] = axis == 2;
    }
    ray.t.max = random_int(random, 0, 30) ? ray.t.max : 600;
    return ray;
}

/* The small cache evicts meshes between a ray's turns. */
TEST(a_batch_agrees_with_single_rays_through_edits_and_evictions)
{
    static RayBatch batch;
    Random random = random_seeded(1);
    for (int is_small = 0; is_small < 2; is_small++) {
        TestWorld *world = test_world("[server]\ncache = %s\n", is_small ? "1MiB" : "256MiB");
        for (int round = 0; round < 4; round++) {
            Ray rays[BATCH_RAYS];
            Ray units[BATCH_RAYS];
            const RayOptions options = {.mode = round % 2 ? RAY_ANY : RAY_FIRST, .lod = round / 3};
            const size_t count = (size_t)random_int(&random, 1, BATCH_RAYS);
            for (size_t i = 0; i < count; i++)
                rays[i] = random_ray(&random);
            for (size_t i = 0; i < count; i++)
                units[i] = (Ray){rays[i].origin, vec3_normalize(rays[i].direction), rays[i].t};
            ray_batch_begin(&batch, units, count, options, 1);
            test_run_batch(world, &batch);
            for (size_t i = 0; i < count; i++) {
                const Traced alone = test_trace(world, rays[i].origin, rays[i].direction, rays[i].t,
                                                options.mode, options.lod);
                assert_false(batch.has_failed[i]);
                assert_same(&batch.results[i], &alone, options.mode);
            }
            for (int i = 0; i < 10; i++)
                test_brush(world, test_random_brush(&random, vec3_splat(0), 50));
        }
        ray_batch_free(&batch);
        batch = (RayBatch){0};
        test_world_free(world);
    }
}

TEST(a_ray_that_fails_does_not_fail_the_others)
{
    static RayBatch batch;
    TestWorld *world = test_world(PLANE_WORLD(0.5));
    const Ray down = {vec3(3, 9, 3), vec3(0, -1, 0), {0, 99}};
    const Ray rays[] = {down, {vec3(0, 0.75, 0), vec3(1, 0, 0), {0, 1e7}}, down};
    ray_batch_begin(&batch, rays, COUNT_OF(rays), (RayOptions){.mode = RAY_FIRST}, 1);
    test_run_batch(world, &batch);
    assert_true(!batch.has_failed[0] && batch.has_failed[1] && !batch.has_failed[2]);
    assert_true(batch.results[0].hit.t == 8.5 && batch.results[2].hit.t == 8.5);
    ray_batch_free(&batch);
    test_world_free(world);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_batch_agrees_with_single_rays_through_edits_and_evictions),
        cmocka_unit_test(a_ray_that_fails_does_not_fail_the_others),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
