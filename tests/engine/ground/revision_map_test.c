#include "engine/ground/revision_map.h"
#include "support/test.h"

enum {
    HALF = 10,
    SIDE = 2 * HALF,
    VERSIONS = 8,
};

typedef struct Model {
    uint64_t at[SIDE][SIDE][SIDE];
} Model;

static const Extent everywhere = {{-HALF, -HALF, -HALF}, {HALF - 1, HALF - 1, HALF - 1}};

static uint64_t *model_at(Model *model, const int32_t at[3])
{
    return &model->at[at[0] + HALF][at[1] + HALF][at[2] + HALF];
}

static bool add_up(void *sum, const int32_t at[3], uint64_t revision)
{
    (void)at;
    *(uint64_t *)sum += revision;
    return true;
}

static Extent random_point(Random *random)
{
    int32_t at[3];
    for (int axis = 0; axis < 3; axis++)
        at[axis] = random_int(random, -HALF, HALF - 1);
    return extent_at(at);
}

TEST(every_version_agrees_with_a_plain_array_after_later_changes)
{
    static Model models[VERSIONS];
    RevisionMap maps[VERSIONS] = {0};
    Random random = random_seeded(1);
    for (int version = 1; version < VERSIONS; version++) {
        models[version] = models[version - 1];
        maps[version] = revision_map_share(maps[version - 1]);
        for (int i = 0; i < 3 * version * version * version; i++) {
            Extent point = random_point(&random);
            *model_at(&models[version], point.min) = random_next(&random) | 1;
            REQUIRE(revision_map_put(&maps[version], point.min,
                                     *model_at(&models[version], point.min), &(size_t){0}));
        }
        const Extent cleared = extent_join(random_point(&random), random_point(&random));
        EXTENT_EACH (at, cleared) {
            *model_at(&models[version], at) = 0;
            REQUIRE(revision_map_remove(&maps[version], at, &(size_t){0}));
        }
    }
    for (int version = VERSIONS - 1; version >= 0; version--) {
        EXTENT_EACH (at, everywhere)
            assert_int_equal(revision_map_get(maps[version], at), *model_at(&models[version], at));
        for (int round = 0; round < 50; round++) {
            Extent box = extent_join(random_point(&random), random_point(&random));
            uint64_t visited = 0;
            revision_map_visit(maps[version], box, add_up, &visited);
            EXTENT_EACH (at, box)
                visited -= *model_at(&models[version], at);
            assert_int_equal(visited, 0);
        }
        revision_map_release(maps[version]);
    }
}

static bool find_highest(void *highest, const int32_t at[3], uint64_t revision)
{
    (void)at;
    *(uint64_t *)highest = MAX(*(uint64_t *)highest, revision);
    return true;
}

TEST(the_latest_revision_in_an_extent_is_the_highest_that_a_visit_finds)
{
    RevisionMap map = {0};
    Random random = random_seeded(2);
    for (uint64_t revision = 1; revision < 3000; revision++) {
        const Extent point = random_point(&random);
        const RevisionMap old = revision % 2 ? revision_map_share(map) : (RevisionMap){0};
        REQUIRE(revision % 3 == 0 ? revision_map_remove(&map, point.min, &(size_t){0})
                                  : revision_map_put(&map, point.min, revision, &(size_t){0}));
        revision_map_release(old);
        const Extent box = extent_join(random_point(&random), random_point(&random));
        uint64_t highest = 0;
        revision_map_visit(map, box, find_highest, &highest);
        assert_int_equal(revision_map_latest(map, box), highest);
    }
    revision_map_release(map);
}

TEST(a_map_from_which_every_place_is_removed_is_empty)
{
    RevisionMap map = {0};
    EXTENT_EACH (at, everywhere)
        REQUIRE(revision_map_put(&map, at, 1, &(size_t){0}));
    EXTENT_EACH (at, everywhere) {
        assert_int_equal(revision_map_get(map, at), 1);
        REQUIRE(revision_map_remove(&map, at, &(size_t){0}));
    }
    assert_null(map.root);
}

TEST(a_change_copies_one_path_and_shares_the_rest)
{
    RevisionMap map = {0};
    size_t whole = 0;
    size_t one_change = 0;
    EXTENT_EACH (at, everywhere)
        REQUIRE(revision_map_put(&map, at, 1, &whole));
    RevisionMap copy = revision_map_share(map);
    REQUIRE(revision_map_put(&copy, (int32_t[]){1, 2, 3}, 2, &one_change));
    assert_true(one_change * 50 < whole);
    revision_map_release(map);
    revision_map_release(copy);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_version_agrees_with_a_plain_array_after_later_changes),
        cmocka_unit_test(the_latest_revision_in_an_extent_is_the_highest_that_a_visit_finds),
        cmocka_unit_test(a_map_from_which_every_place_is_removed_is_empty),
        cmocka_unit_test(a_change_copies_one_path_and_shares_the_rest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
