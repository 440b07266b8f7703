#include "core/key.h"
#include "engine/query/walker.h"
#include "support/test.h"

enum {
    MAX_STEPS = 400
};

typedef struct Walk {
    int count;
    int32_t cells[MAX_STEPS][3];
} Walk;

/* Walks single cells, by way of the scales in `shifts`, which end with 0. */
static void walk(Walker *walker, const LatticeRay *ray, const int *shifts, Walk *out)
{
    for (; !walker_done(walker); walker_next(walker, ray)) {
        if (shifts[0] > 0) {
            Walker finer;
            walker_descend(&finer, walker, ray, shifts[1]);
            walk(&finer, ray, shifts + 1, out);
        } else {
            REQUIRE(out->count < MAX_STEPS);
            memcpy(out->cells[out->count++], walker->cell, sizeof walker->cell);
        }
    }
}

static Walk walk_at_scales(const LatticeRay *ray, const int *shifts)
{
    Walk out = {0};
    Walker walker;
    walker_init(&walker, ray, shifts[0]);
    walk(&walker, ray, shifts, &out);
    return out;
}

static LatticeRay ray_from(Vec3 origin, Vec3 direction, double length)
{
    LatticeRay ray;
    REQUIRE(lattice_ray_clip(&ray, origin, vec3_normalize(direction), (Range){0, length},
                             WORLD_CELLS, &(double){0}));
    return ray;
}

/* Returns the range of t in which the ray is in a cell, by clipping against its six planes. */
static Range range_in(const LatticeRay *ray, const int32_t cell[3])
{
    Range t = {0, ray->length};
    for (int axis = 0; axis < 3; axis++) {
        double a = (cell[axis] - ray->origin.at[axis]) / ray->direction.at[axis];
        double b = (cell[axis] + 1 - ray->origin.at[axis]) / ray->direction.at[axis];
        t = (Range){MAX(t.min, MIN(a, b)), MIN(t.max, MAX(a, b))};
    }
    return t;
}

TEST(the_walker_agrees_with_clipping_every_cell)
{
    Random random = random_seeded(1);
    for (int round = 0; round < 200; round++) {
        Vec3 origin = random_in_cube(&random, round % 2 ? 5 : 16e6);
        LatticeRay ray = ray_from(origin, random_in_cube(&random, 1), 7);
        int met = 0;
        for (int i = 0; i < 17 * 17 * 17; i++) {
            const int32_t cell[3] = {(int32_t)origin.x + i % 17 - 8,
                                     (int32_t)origin.y + i / 17 % 17 - 8,
                                     (int32_t)origin.z + i / 289 - 8};
            Range t = range_in(&ray, cell);
            met += t.min < t.max;
        }
        Walker walker;
        double reached = 0;
        for (walker_init(&walker, &ray, 0); !walker_done(&walker); walker_next(&walker, &ray)) {
            Range t = range_in(&ray, walker.cell);
            assert_near(walker.t_enter, reached, 0);
            assert_near(walker.t_enter, t.min, 1e-9);
            assert_near(MIN(walker.t_exit, ray.length), t.max, 1e-9);
            reached = walker.t_exit;
            met--;
        }
        assert_int_equal(met, 0);
    }
}

TEST(every_scale_gives_the_same_cells_even_through_corners)
{
    Random random = random_seeded(2);
    for (int round = 0; round < 3000; round++) {
        Vec3 origin;
        Vec3 direction;
        for (int axis = 0; axis < 3; axis++) {
            origin.at[axis] = random_int(&random, -16, 16) / 2.0 + (round % 3 ? 0 : -6455808);
            direction.at[axis] = random_int(&random, -2, 2);
        }
        if (vec3_length(direction) == 0)
            continue;
        LatticeRay ray = ray_from(origin, direction, 70.1);
        Walk direct = walk_at_scales(&ray, (const int[]){0});
        Walk nested = walk_at_scales(&ray, (const int[]){8, 5, 2, 0});
        assert_memory_equal(&direct, &nested, sizeof direct);
        for (int i = 1; i < direct.count; i++) {
            const int32_t *a = direct.cells[i - 1];
            const int32_t *b = direct.cells[i];
            assert_int_equal(abs(a[0] - b[0]) + abs(a[1] - b[1]) + abs(a[2] - b[2]), 1);
        }
    }
}

TEST(an_origin_outside_the_world_moves_to_where_the_ray_enters)
{
    LatticeRay ray;
    double start;
    Vec3 above = vec3(0.5, 2e7, 0.5);
    assert_true(
        lattice_ray_clip(&ray, above, vec3(0, -1, 0), (Range){0, 1e9}, WORLD_CELLS, &start));
    assert_near(start, 2e7 - WORLD_CELLS, 0);
    assert_near(ray.origin.y, WORLD_CELLS, 0);
    assert_near(ray.length, 2.0 * WORLD_CELLS, 0);
    assert_false(
        lattice_ray_clip(&ray, above, vec3(0, 1, 0), (Range){0, 1e9}, WORLD_CELLS, &start));
    assert_false(
        lattice_ray_clip(&ray, above, vec3(1, 0, 0), (Range){0, 1e9}, WORLD_CELLS, &start));
    assert_false(
        lattice_ray_clip(&ray, above, vec3(0, -1, 0), (Range){0, 10}, WORLD_CELLS, &start));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_walker_agrees_with_clipping_every_cell),
        cmocka_unit_test(every_scale_gives_the_same_cells_even_through_corners),
        cmocka_unit_test(an_origin_outside_the_world_moves_to_where_the_ray_enters),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
