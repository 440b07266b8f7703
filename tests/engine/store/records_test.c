/* Drives a store by its own calls. It is SQLite, unless TEST_POSTGRES holds a connection string, as
 * it does when e2e/pruning_test.py runs this program. */
#include <stdio.h>
#include <unistd.h>

#include "support/disk.h"
#include "support/world.h"

enum {
    PLACES = 3,
    EDITS = 600, /* more than two pages of the log */
};

typedef struct TestStore {
    TestWorld *world; /* closed; it lends its config */
    char name[16];
    StoreSettings settings;
    Store *store;
} TestStore;

static void reopen(TestStore *test)
{
    Error error;
    store_close(test->store);
    test->store = store_open(&test->settings, &error);
    EXPECT(test->store, "%s", error.message);
}

static void open_store(TestStore *test)
{
    static int serial;
    *test = (TestStore){.world = test_world(PLANE_WORLD(0.5))};
    world_close(test->world->world);
    test->world->world = NULL;
    snprintf(test->name, sizeof test->name, "world-%d", serial++);
    test->settings = config_world_settings(&test->world->config).store;
    test->settings.postgres = getenv("TEST_POSTGRES");
    test->settings.world = test->name;
    reopen(test);
}

static void close_store(TestStore *test)
{
    store_close(test->store);
    test_world_free(test->world);
}

static ChunkKey place_of(uint64_t revision)
{
    return (ChunkKey){0, {(int32_t)(revision % PLACES), -1, 7}};
}

/* Each edit has one undo record, whose data is its revision. Even ones have a tag. */
static void write_edits(Store *store)
{
    static uint64_t records[EDITS + 1][2];
    static ChunkKey places[EDITS + 1];
    Transaction transaction = {.revision = EDITS};
    for (uint64_t revision = 1; revision <= EDITS; revision++) {
        places[revision] = place_of(revision);
        const StoredBrick record = {{places[revision], revision},
                                    {records[revision], sizeof records[0]}};
        records[revision][1] = revision;
        records[revision][0] = brick_checksum(record);
        const LogEntry entry = {revision,
                                .tag = {revision % 2 ? NULL : "even", revision % 2 ? 0 : 4},
                                .brushes = {"b", 1},
                                .volumes = {"v", 1},
                                .options = {"o", 1},
                                .pieces = {"pp", 2},
                                .totals = {"ttt", 3},
                                .places = {places[revision].at, PLACE_BYTES}};
        REQUIRE(BUFFER_PUSH(&transaction.undo, record) && BUFFER_PUSH(&transaction.entries, entry));
    }
    Error error;
    EXPECT(store_write(store, &transaction, &error), "%s", error.message);
    transaction_free(&transaction);
}

typedef struct Seen {
    size_t count;
    uint64_t revisions[EDITS];
} Seen;

static bool see_record(void *context, StoredBrick record)
{
    Seen *seen = context;
    const uint64_t revision = seen->revisions[seen->count++] = record.version.revision;
    assert_memory_equal((const char *)record.bytes.data + BRICK_CHECKSUM_SIZE, &revision,
                        sizeof revision);
    assert_int_equal(record.version.place.at[0], place_of(revision).at[0]);
    return true;
}

static bool see_entry(void *context, const LogEntry *entry)
{
    Seen *seen = context;
    seen->revisions[seen->count++] = entry->revision;
    assert_true(entry->options.size == 1 && entry->pieces.size == 2 && entry->totals.size == 3);
    assert_int_equal(entry_place_count(entry), 1);
    assert_int_equal(entry_place(entry, 0).at[0], place_of(entry->revision).at[0]);
    return true;
}

static Seen records_in(Store *store, const UndoRange *ranges, size_t count)
{
    Seen seen = {0};
    Error error;
    EXPECT(store_scan_undo(store, ranges, count, see_record, &seen, &error), "%s", error.message);
    return seen;
}

static Seen entries_in(Store *store, LogRange range)
{
    Seen seen = {0};
    Error error;
    EXPECT(store_scan_range(store, range, see_entry, &seen, &error), "%s", error.message);
    return seen;
}

static bool accept_any(Store *store, Error *error)
{
    (void)store, (void)error;
    return true;
}

static void back_up_and_restore(TestStore *test)
{
    static char bytes[1 << 20];
    Error error;
    Backup backup;
    atomic_bool cancelled = false;
    Store *reader = store_open_reader(test->store, &error);
    EXPECT(reader && store_back_up(reader, &cancelled, &backup, &error), "%s", error.message);
    REQUIRE(pread(backup.fd, bytes, sizeof bytes, 0) == (ssize_t)backup.size);
    close(backup.fd);
    store_close(reader);
    store_close(test->store);
    test->store = NULL;
    /* The database may not yet have noticed that the old world is closed. */
    test->name[0]++;
    const Path path = scratch_write("backup", bytes, backup.size);
    EXPECT(store_restore(&test->settings, path.text, accept_any, &error), "%s", error.message);
    reopen(test);
}

TEST(records_and_tagged_entries_are_found_by_range_also_after_a_restore)
{
    TestStore test;
    open_store(&test);
    write_edits(test.store);
    for (int round = 0; round < 2; round++) {
        const UndoRange ranges[] = {
            {place_of(2), 5, 11}, {{0, {9, 9, 9}}, 0, EDITS}, {place_of(0), 595, UINT64_MAX}};
        const uint64_t newest_first[] = {11, 8, 5, 600, 597};
        Seen seen = records_in(test.store, ranges, COUNT_OF(ranges));
        assert_int_equal(seen.count, COUNT_OF(newest_first));
        assert_memory_equal(seen.revisions, newest_first, sizeof newest_first);

        seen = entries_in(test.store, (LogRange){2, EDITS - 1, {"even", 4}});
        assert_int_equal(seen.count, EDITS / 2 - 2);
        for (size_t i = 0; i < seen.count; i++)
            assert_int_equal(seen.revisions[i], 4 + 2 * i);
        assert_int_equal(entries_in(test.store, (LogRange){0, EDITS, {"", 0}}).count, 0);
        back_up_and_restore(&test);
    }
    close_store(&test);
}

/* Checks that exactly the entries and records after the pruned revision are left, and returns that
 * revision. */
static uint64_t check_pruned(Store *store)
{
    uint64_t pruned;
    REQUIRE(store_read_pruned(store, &pruned, &(Error){0}));
    const Seen entries = entries_in(store, (LogRange){.until = EDITS});
    assert_int_equal(entries.count, EDITS - pruned);
    assert_true(entries.count == 0 || entries.revisions[0] == pruned + 1);
    const UndoRange all[] = {
        {place_of(0), 0, EDITS}, {place_of(1), 0, EDITS}, {place_of(2), 0, EDITS}};
    assert_int_equal(records_in(store, all, PLACES).count, EDITS - pruned);
    return pruned;
}

/* Returns how many transactions it took, or 0 if one failed. */
static int prune_until(Store *writer, uint64_t until)
{
    Error error;
    Store *pruner = store_open_pruner(writer, &error);
    EXPECT(pruner, "%s", error.message);
    int steps = 0;
    bool ok = true;
    for (uint64_t pruned = 0; ok && pruned < until; steps++)
        ok = store_prune(pruner, until, &pruned, &error);
    store_close(pruner);
    return ok ? steps : 0;
}

TEST(pruning_takes_entries_with_their_records_and_a_backup_keeps_the_rest)
{
    TestStore test;
    open_store(&test);
    write_edits(test.store);
    const uint64_t untils[] = {1, 400, 400, EDITS};
    const int steps[] = {1, 2, 1, 1};
    for (size_t i = 0; i < COUNT_OF(untils); i++) {
        assert_int_equal(prune_until(test.store, untils[i]), steps[i]);
        assert_int_equal(check_pruned(test.store), untils[i]);
        back_up_and_restore(&test);
        assert_int_equal(check_pruned(test.store), untils[i]);
    }
    close_store(&test);
}

TEST(a_failed_write_leaves_a_prune_whole_as_far_as_it_got)
{
    int failures = 0;
    for (bool failed = !getenv("TEST_POSTGRES"); failed; failures += 3) {
        TestStore test;
        open_store(&test);
        write_edits(test.store);
        disk_fail_after(failures, failures % 2);
        const bool succeeded = prune_until(test.store, 500) > 0;
        failed = disk_heal();
        assert_true(check_pruned(test.store) == 500 || !succeeded);
        reopen(&test);
        assert_in_range(check_pruned(test.store), succeeded ? 500 : 0, 500);
        assert_true(prune_until(test.store, 500) > 0);
        assert_int_equal(check_pruned(test.store), 500);
        close_store(&test);
    }
    assert_true(failures > 10 || getenv("TEST_POSTGRES"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(records_and_tagged_entries_are_found_by_range_also_after_a_restore),
        cmocka_unit_test(pruning_takes_entries_with_their_records_and_a_backup_keeps_the_rest),
        cmocka_unit_test(a_failed_write_leaves_a_prune_whole_as_far_as_it_got),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
