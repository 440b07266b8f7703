#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/disk.h"
#include "support/lattice.h"

static const Bytes edit_id = {"dig", 3};

static Edit dig(TestWorld *world)
{
    Brush brush = test_sphere(BRUSH_SUBTRACT, vec3(0, 0, 0), 9, 0);
    Edit edit = {
        .request.brushes = &brush, .request.brush_count = 1, .id = edit_id, .brushes = edit_id};
    test_submit(world, &edit);
    edit_free(&edit);
    edit.request.brushes = NULL;
    return edit;
}

static Edit revert_first(TestWorld *world)
{
    Revert revert = {.edit = {.id = edit_id, .options = edit_id}, .revisions = &(uint64_t){1}, 1};
    test_submit_revert(world, &revert);
    edit_free(&revert.edit);
    return revert.edit;
}

static TestWorld *world_with_one_edit(void)
{
    TestWorld *world = test_world(PLANE_WORLD(0.5));
    test_brush(world, test_sphere(BRUSH_ADD, vec3(3, 3, 3), 5, MATERIAL_SAND));
    return world;
}

static void copy_file(int from_folder, int to_folder, const char *name)
{
    int from = openat(from_folder, name, O_RDONLY);
    int to = openat(to_folder, name, O_WRONLY | O_CREAT | O_TRUNC, S_IRWXU);
    char bytes[4096];
    for (ssize_t size; (size = read(from, bytes, sizeof bytes)) > 0;)
        REQUIRE(write(to, bytes, (size_t)size) == size);
    close(from);
    close(to);
}

/* The digest of the world that a restart would find if the process were killed now. */
static uint64_t digest_after_crash(const TestWorld *world)
{
    TestWorld *other = test_world(PLANE_WORLD(0.5));
    world_close(other->world);
    other->world = NULL;
    int from = open(world->config.server.data, O_RDONLY | O_DIRECTORY);
    int to = open(other->config.server.data, O_RDONLY | O_DIRECTORY);
    copy_file(from, to, "world.sqlite");
    copy_file(from, to, "world.sqlite-wal");
    close(from);
    close(to);
    Error error;
    EXPECT(test_world_reopen(other, &error), "%s", error.message);
    uint64_t digest = test_digest(other);
    test_world_free(other);
    return digest;
}

static void fail_each_write(Edit (*apply)(TestWorld *world), bool for_good)
{
    TestWorld *model = world_with_one_edit();
    uint64_t before = test_digest(model);
    apply(model);
    uint64_t after = test_digest(model);
    test_world_free(model);

    int refusals = 0;
    for (bool failed = true, doubted = false; failed; refusals++) {
        TestWorld *world = world_with_one_edit();
        disk_fail_after(refusals, for_good);
        ErrorCode code = apply(world).error.code;
        assert_int_equal(test_digest(world), code == ERROR_NONE ? after : before);
        failed = disk_heal();
        assert_true(failed || code == ERROR_NONE);
        doubted |= code == ERROR_IN_DOUBT;
        assert_true(code == ERROR_NONE || code == ERROR_UNAVAILABLE || (for_good && doubted));

        uint64_t recovered = digest_after_crash(world);
        assert_true(recovered == before ? code != ERROR_NONE
                                        : recovered == after && code != ERROR_UNAVAILABLE);

        Edit again = apply(world);
        assert_true(again.error.code == ERROR_NONE && again.revision == 2);
        assert_int_equal(test_digest(world), after);
        assert_int_equal(digest_after_crash(world), after);
        test_world_free(world);
    }
    assert_true(refusals > 10);
}

TEST(when_the_nth_write_fails_the_edit_is_refused_whole)
{
    fail_each_write(dig, false);
}

TEST(when_the_disk_stays_broken_an_edit_is_refused_or_in_doubt_and_reads_go_on)
{
    fail_each_write(dig, true);
}

TEST(a_revert_meets_failed_writes_and_crashes_as_an_edit_does)
{
    fail_each_write(revert_first, true);
}

TEST(edits_that_were_built_on_a_refused_one_do_not_keep_it)
{
    TestWorld *world = test_world(PLANE_WORLD(0.5));
    TestWorld *model = test_world(PLANE_WORLD(0.5));
    Random random = random_seeded(1);
    Brush brushes[40];
    static Edit edits[COUNT_OF(brushes)];
    disk_fail_after(3, false);
    for (size_t i = 0; i < COUNT_OF(edits); i++) {
        brushes[i] = test_random_brush(&random, vec3(0, 0, 0), 6);
        edits[i] = (Edit){.request.brushes = &brushes[i], .request.brush_count = 1};
        test_start_edit(world, &edits[i]);
    }
    test_collect(world, COUNT_OF(edits));
    assert_true(disk_heal() && edits[0].error.code == ERROR_UNAVAILABLE);

    for (size_t i = 0; i < COUNT_OF(edits); i++) {
        if (edits[i].error.code == ERROR_NONE) {
            test_brush(model, brushes[i]);
            assert_int_equal(edits[i].revision, model->reader.snapshot->revision);
        }
        edit_free(&edits[i]);
    }
    assert_int_equal(test_digest(world), test_digest(model));
    test_world_free(world);
    test_world_free(model);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(when_the_nth_write_fails_the_edit_is_refused_whole),
        cmocka_unit_test(when_the_disk_stays_broken_an_edit_is_refused_or_in_doubt_and_reads_go_on),
        cmocka_unit_test(a_revert_meets_failed_writes_and_crashes_as_an_edit_does),
        cmocka_unit_test(edits_that_were_built_on_a_refused_one_do_not_keep_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
