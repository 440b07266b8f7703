#include "cli/region.h"
#include "support/soup.h"
#include "support/world.h"

TEST(a_region_is_watertight_and_fine_at_its_centre)
{
    Random random = random_seeded(1);
    TestWorld *world = test_world(EMPTY_WORLD SPHERE("0 0 0", 150));
    for (int round = 0; round < 6; round++) {
        Vec3 center = vec3_scale(vec3_normalize(random_in_cube(&random, 1)), 150);
        Region region = {center, 310, round % 2 ? 1 : 50, round / 4};
        Buffer chunks = {0};
        REQUIRE(region_lay_out(&region, 10000, &chunks, &(Error){0}));
        Soup soup = {0};
        for (size_t i = 0; i < BUFFER_COUNT(&chunks, MaskedKey); i++) {
            MaskedKey chunk = BUFFER_ITEMS(&chunks, MaskedKey)[i];
            bool is_near = box_distance(key_box(chunk.key), (Box){center, center}) < region.near;
            assert_true(!is_near || chunk.key.lod == region.finest_lod);
            soup_add(&soup, chunk.key, test_mesh(world, chunk.key, chunk.mask));
        }
        assert_sealed(&soup, NULL);
        soup_free(&soup);
        buffer_free(&chunks);
    }
    test_world_free(world);
}

TEST(a_region_of_too_many_chunks_is_refused)
{
    Buffer chunks = {0};
    Error error;
    assert_false(region_lay_out(&(Region){.radius = 1e30, .near = 1e30}, 1000, &chunks, &error));
    assert_int_equal(error.code, ERROR_TOO_LARGE);
    buffer_free(&chunks);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_region_is_watertight_and_fine_at_its_centre),
        cmocka_unit_test(a_region_of_too_many_chunks_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
