/* Revocations on SQLite. tests/e2e/cutoffs_test.py has those that need PostgreSQL or a backup. */
#include "engine/revocation.h"

#include "support/disk.h"
#include "support/world.h"

static size_t ended_count;

static void count_ended(Revocation *revocation)
{
    (void)revocation;
    ended_count++;
}

static Bytes subject_of(const char *text)
{
    return (Bytes){text, strlen(text)};
}

static void revoke_all(TestWorld *world, Revocation *revocations, size_t count)
{
    ended_count = 0;
    for (size_t i = 0; i < count; i++) {
        revocations[i].ended = count_ended;
        world_revoke(world->world, &revocations[i]);
    }
    assert_int_equal(ended_count, 0);
    while (ended_count < count) {
        sem_wait(&world->work_ended);
        world_dispatch(world->world);
    }
}

static Revocation try_revoke(TestWorld *world, Bytes subject, int64_t proposal)
{
    Revocation revocation = {.subject = subject, .cutoff = proposal};
    revoke_all(world, &revocation, 1);
    return revocation;
}

static int64_t must_revoke(TestWorld *world, const char *subject, int64_t proposal)
{
    const Revocation revocation = try_revoke(world, subject_of(subject), proposal);
    EXPECT(revocation.error.code == ERROR_NONE, "%s", revocation.error.message);
    assert_int_equal(world_cutoff(world->world, revocation.subject), revocation.cutoff);
    return revocation.cutoff;
}

static void reopen(TestWorld *world)
{
    Error error;
    EXPECT(test_world_reopen(world, &error), "%s", error.message);
}

TEST(a_cutoff_only_grows_and_outlasts_a_restart)
{
    TestWorld *world = test_world(EMPTY_WORLD);
    assert_int_equal(must_revoke(world, "player", 0), 0);
    assert_int_equal(world_revocations(world->world), 0);
    assert_int_equal(must_revoke(world, "player", 500), 500);
    assert_int_equal(must_revoke(world, "player", 100), 501);
    assert_int_equal(must_revoke(world, "player", 900), 900);
    assert_int_equal(world_revocations(world->world), 3);
    reopen(world);
    assert_int_equal(world_cutoff(world->world, subject_of("player")), 900);
    assert_int_equal(must_revoke(world, "player", 0), 900);
    assert_int_equal(must_revoke(world, "Player", 0), 0);
    assert_int_equal(world_revision(world->world), 0);
    test_world_free(world);
}

TEST(a_subject_is_any_bytes_up_to_the_limit)
{
    TestWorld *world = test_world(EMPTY_WORLD);
    const char text[MAX_SUBJECT_BYTES + 1] = "'; --\0é";
    assert_int_equal(try_revoke(world, (Bytes){text, 0}, 7).error.code, ERROR_BAD_REQUEST);
    assert_int_equal(try_revoke(world, (Bytes){text, sizeof text}, 7).error.code,
                     ERROR_BAD_REQUEST);
    assert_int_equal(try_revoke(world, (Bytes){text, 1}, -1).error.code, ERROR_BAD_REQUEST);
    assert_int_equal(try_revoke(world, (Bytes){text, 1}, INT64_MAX).error.code, ERROR_BAD_REQUEST);
    assert_int_equal(try_revoke(world, (Bytes){text, MAX_SUBJECT_BYTES}, 7).error.code, ERROR_NONE);
    reopen(world);
    for (size_t size = 1; size <= MAX_SUBJECT_BYTES; size++) {
        assert_int_equal(world_cutoff(world->world, (Bytes){text, size}),
                         size == MAX_SUBJECT_BYTES ? 7 : 0);
    }
    test_world_free(world);
}

TEST(many_at_once_apply_in_order_while_edits_are_written)
{
    TestWorld *world = test_world(PLANE_WORLD(0.5));
    Random random = random_seeded(1);
    Brush brushes[20];
    static Edit edits[COUNT_OF(brushes)];
    for (size_t i = 0; i < COUNT_OF(edits); i++) {
        brushes[i] = test_random_brush(&random, vec3(0, 0, 0), 6);
        edits[i] = (Edit){.request.brushes = &brushes[i], .request.brush_count = 1};
        test_start_edit(world, &edits[i]);
    }

    static const char subjects[] = "abcdefghijklmnopqrstuvwxyz";
    static Revocation revocations[1000];
    int64_t proposals[COUNT_OF(revocations)];
    for (size_t i = 0; i < COUNT_OF(revocations); i++) {
        proposals[i] = random_int(&random, 1, 100);
        revocations[i] = (Revocation){.subject = {&subjects[i % 26], 1}, .cutoff = proposals[i]};
    }
    revoke_all(world, revocations, COUNT_OF(revocations));
    while (world_stats(world->world).edits_pending > 0) {
        sem_wait(&world->work_ended);
        world_dispatch(world->world);
    }
    for (size_t i = 0; i < COUNT_OF(edits); i++)
        edit_free(&edits[i]);

    reopen(world);
    assert_int_equal(world_revision(world->world), COUNT_OF(edits));
    int64_t expected[26] = {0};
    for (size_t i = 0; i < COUNT_OF(revocations); i++) {
        expected[i % 26] = MAX(proposals[i], expected[i % 26] + 1);
        assert_int_equal(revocations[i].error.code, ERROR_NONE);
        assert_int_equal(revocations[i].cutoff, expected[i % 26]);
    }
    for (size_t i = 0; i < COUNT_OF(expected); i++)
        assert_int_equal(world_cutoff(world->world, (Bytes){&subjects[i], 1}), expected[i]);
    test_world_free(world);
}

TEST(when_the_nth_write_or_sync_fails_it_is_refused_and_can_be_made_again)
{
    int healthy = 0;
    for (bool failed = true; failed; healthy++) {
        TestWorld *world = test_world(EMPTY_WORLD);
        must_revoke(world, "first", 5);
        disk_fail_after(healthy, true);
        const ErrorCode code = try_revoke(world, subject_of("second"), 7).error.code;
        failed = disk_heal();
        assert_int_equal(code, failed ? ERROR_UNAVAILABLE : ERROR_NONE);
        assert_int_equal(must_revoke(world, "second", 9), 9);
        reopen(world);
        assert_int_equal(world_cutoff(world->world, subject_of("first")), 5);
        assert_int_equal(world_cutoff(world->world, subject_of("second")), 9);
        test_world_free(world);
    }
    assert_true(healthy > 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cutoff_only_grows_and_outlasts_a_restart),
        cmocka_unit_test(a_subject_is_any_bytes_up_to_the_limit),
        cmocka_unit_test(many_at_once_apply_in_order_while_edits_are_written),
        cmocka_unit_test(when_the_nth_write_or_sync_fails_it_is_refused_and_can_be_made_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
