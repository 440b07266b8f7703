#include "support/lattice.h"

static uint64_t apply_random_edit(TestWorld *world, Random *random, double spread)
{
    RandomEdit edit;
    random_edit_make(&edit, world, random, spread);
    test_request(world, edit.request);
    random_edit_free(&edit);
    return world_revision(world->world);
}

static uint64_t revert_one(TestWorld *world, uint64_t revision)
{
    test_revert(world, &revision, 1);
    return world_revision(world->world);
}

TEST(reverting_newest_first_passes_through_the_same_bytes_and_so_does_reverting_that)
{
    enum {
        EDITS = 14
    };
    Random random = random_seeded(31);
    for (int variant = 0; variant < 4; variant++) {
        TestWorld *world = lattice_world(variant);
        uint64_t digests[EDITS + 1] = {lattice_digest(world)};
        for (int i = 1; i <= EDITS; i++) {
            apply_random_edit(world, &random, 6);
            digests[i] = lattice_digest(world);
        }
        REQUIRE(test_world_reopen(world, &(Error){0}));
        uint64_t reverts[EDITS + 1];
        for (int i = EDITS; i >= 1; i--) {
            reverts[i] = revert_one(world, (uint64_t)i);
            assert_int_equal(lattice_digest(world), digests[i - 1]);
        }
        assert_false(snapshot_has_edits(world->reader.snapshot, 0, LATTICE));
        for (int i = 1; i <= EDITS; i++) {
            revert_one(world, reverts[i]);
            assert_int_equal(lattice_digest(world), digests[i]);
        }
        test_revert(world, (uint64_t[]){EDITS - 2, EDITS - 1, EDITS}, 3);
        assert_int_equal(lattice_digest(world), digests[EDITS - 3]);
        test_world_free(world);
    }
}

TEST(a_sample_gets_its_earlier_content_unless_an_edit_that_stays_has_changed_it)
{
    enum {
        EDITS = 10
    };
    Random random = random_seeded(32);
    for (int variant = 0; variant < 6; variant++) {
        TestWorld *world = lattice_world(variant);
        Lattice *history[EDITS + 1] = {lattice_read(world)};
        bool is_chosen[EDITS + 1];
        uint64_t chosen[EDITS];
        size_t count = 0;
        for (int i = 1; i <= EDITS; i++) {
            chosen[count] = apply_random_edit(world, &random, 4);
            history[i] = lattice_read(world);
            count += is_chosen[i] = random_int(&random, 0, 1);
        }
        test_revert(world, chosen, count);
        Lattice *found = lattice_read(world);
        for (size_t point = 0; point < COUNT_OF(found->points); point++) {
            int last = EDITS;
            while (last > 0 && (is_chosen[last] || history[last]->points[point].content ==
                                                       history[last - 1]->points[point].content))
                last--;
            REQUIRE(found->points[point].content == history[last]->points[point].content);
        }

        const uint64_t once = lattice_digest(world);
        const Volumes again = test_revert(world, chosen, count);
        assert_memory_equal(&again, &(Volumes){0}, sizeof again);
        assert_int_equal(lattice_digest(world), once);
        for (int i = 0; i <= EDITS; i++)
            free(history[i]);
        free(found);
        test_world_free(world);
    }
}

TEST(what_another_rebuilt_in_the_same_material_stays)
{
    TestWorld *world = test_world(PLANE_WORLD(0.5));
    test_brush(world, test_box(BRUSH_ADD, vec3(0, 9, 0), vec3(8, 4, 8), 0));
    test_brush(world, test_box(BRUSH_SUBTRACT, vec3(0, 9, 0), vec3(4, 4, 4), 0));
    test_brush(world, test_box(BRUSH_ADD, vec3(0, 9, 0), vec3(2, 2, 2), 0));
    assert_int_equal(test_revert(world, &(uint64_t){1}, 1).removed[MATERIAL_ROCK], 2048 - 512);
    assert_near(test_ground(world, 0, 0), 11, 0.01);
    test_world_free(world);
}

TEST(a_later_tunnel_keeps_its_walls_beside_what_is_taken_back)
{
    TestWorld *world = test_world(PLANE_WORLD(30));
    test_brush(world, test_sphere(BRUSH_PAINT, vec3(0, 0, 0), 20, MATERIAL_SNOW));
    test_brush(world, test_sphere(BRUSH_SUBTRACT, vec3(0, 0, 0), 5.3, 0));
    assert_true(test_revert(world, &(uint64_t){1}, 1).removed[MATERIAL_SNOW] > 30000);
    Random random = random_seeded(33);
    for (int i = 0; i < 50; i++) {
        const Traced wall =
            test_trace(world, vec3(0, 0, 0), vec3_normalize(random_in_cube(&random, 1)),
                       (Range){0, 20}, RAY_FIRST, 0);
        assert_near(wall.hit.t, 5.3, 0.1);
        assert_int_equal(wall.hit.material, MATERIAL_ROCK);
    }
    test_world_free(world);
}

TEST(reverts_in_any_order_and_then_one_of_them_all_leave_no_trace)
{
    Random random = random_seeded(34);
    for (int variant = 0; variant < 6; variant++) {
        TestWorld *world = lattice_world(variant);
        const uint64_t untouched = lattice_digest(world);
        test_brush(world, test_sphere(BRUSH_PAINT, LATTICE_CENTER, 16, MATERIAL_SNOW));
        for (int i = 0; i < 5; i++)
            apply_random_edit(world, &random, 4);
        revert_one(world, 1);
        for (int i = 0; i < 4; i++)
            revert_one(world, (uint64_t)random_int(&random, 1, 6));
        test_revert(world, (uint64_t[]){1, 2, 3, 4, 5, 6}, 6);
        assert_int_equal(lattice_digest(world), untouched);
        test_world_free(world);
    }
}

TEST(protected_ground_is_left_out_and_can_be_taken_back_later)
{
    TestWorld *world = test_world(PLANE_WORLD(0.5));
    const uint64_t untouched = test_digest(world);
    test_brush(world, test_sphere(BRUSH_SUBTRACT, vec3(0, 0, 0), 9, 0));
    const double floor = test_ground(world, 3, 0);
    const Shape base = test_box(BRUSH_ADD, vec3(10, 0, 0), vec3(10, 20, 20), 0).shape;
    Revert revert = {
        .edit.request.rules = {&base, 1, .is_forced = false}, .revisions = &(uint64_t){1}, 1};
    test_submit_revert(world, &revert);
    test_volumes(world, &revert.edit);
    assert_true(test_ground(world, 3, 0) == floor);
    assert_near(test_ground(world, -4, 0), 0.5, 0.01);
    revert_one(world, 1);
    assert_int_equal(test_digest(world), untouched);
    test_world_free(world);
}

TEST(a_revert_sees_the_edits_that_were_sent_just_before_it)
{
    TestWorld *world = test_world(PLANE_WORLD(0.5));
    test_brush(world, test_sphere(BRUSH_ADD, vec3(0, 20, 0), 6, 0));
    const Brush slow = test_sphere(BRUSH_SUBTRACT, vec3(900, 0, 0), 50, 0);
    const Brush paint = test_sphere(BRUSH_PAINT, vec3(0, 20, 0), 3, MATERIAL_SNOW);
    Edit edits[] = {{.request = {&slow, .brush_count = 1}},
                    {.request = {&paint, .brush_count = 1}}};
    Revert revert = {.edit.ended = test_count_edit, .revisions = &(uint64_t){1}, 1};
    test_start_edit(world, &edits[0]);
    test_start_edit(world, &edits[1]);
    world_revert(world->world, &world->account, &revert);
    test_collect(world, 3);
    assert_int_equal(test_volumes(world, &revert.edit).removed[MATERIAL_SNOW], 0);
    assert_true(test_sample(world, vec3(0, 20, 0)).solid &&
                !test_sample(world, vec3(0, 25, 0)).solid);
    edit_free(&edits[0]);
    edit_free(&edits[1]);
    test_world_free(world);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(
            reverting_newest_first_passes_through_the_same_bytes_and_so_does_reverting_that),
        cmocka_unit_test(
            a_sample_gets_its_earlier_content_unless_an_edit_that_stays_has_changed_it),
        cmocka_unit_test(what_another_rebuilt_in_the_same_material_stays),
        cmocka_unit_test(a_later_tunnel_keeps_its_walls_beside_what_is_taken_back),
        cmocka_unit_test(reverts_in_any_order_and_then_one_of_them_all_leave_no_trace),
        cmocka_unit_test(protected_ground_is_left_out_and_can_be_taken_back_later),
        cmocka_unit_test(a_revert_sees_the_edits_that_were_sent_just_before_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
