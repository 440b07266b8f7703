/* Reads the bricks, the log and the undo records of a PostgreSQL store.
 *
 * The database assigns revisions as it appends edits, after their checksums were computed. So a
 * brick or an undo record is stored with the checksum for revision 0, and an entry's checksum omits
 * its revision. */
#include <xxhash.h>

#include "engine/store/checksum.h"
#include "engine/store/postgres/postgres.h"

#define LOG_COLUMNS                                                                                \
    "revision, time, id, tag, brushes, volumes, written, changes, checksum, " HAS_STANDBY          \
    ", options, pieces, totals, undo_places"

uint64_t postgres_checksum(const LogEntry *entry)
{
    return entry_checksum(entry, XXH3_64bits(entry->changes.data, entry->changes.size));
}

#define HEAD_COLUMNS "revision, places, " MATERIALS_USED ", " HAS_STANDBY
#define HEAD_TABLES "terraind.heads LEFT JOIN terraind.edits USING (world, revision)"

static const char read_head_1[] = "SELECT " HEAD_COLUMNS ", checksum, 0::bigint FROM " HEAD_TABLES
                                  " WHERE world = $1 AND " CHECK_HISTORY;
static const char read_head_2[] =
    "SELECT " HEAD_COLUMNS ", CASE WHEN revision = pruned THEN pruned_checksum ELSE checksum END,"
    " pruned FROM " HEAD_TABLES " LEFT JOIN terraind.horizons USING (world)"
    " WHERE world = $1 AND " CHECK_HISTORY;

typedef struct HeadRead {
    Postgres *store;
    StoreHead *head;
} HeadRead;

static bool take_head(void *context, const Row *row)
{
    Postgres *store = ((HeadRead *)context)->store;
    StoreHead *head = ((HeadRead *)context)->head;
    head->revision = (uint64_t)row_number(row, 0);
    head->places = (uint64_t)row_number(row, 1);
    materials_read_used(row_bytes(row, 2).data, head->material_used);
    head->pruned = (uint64_t)row_number(row, 5);
    store->head = (PinnedHead){head->revision, (uint64_t)row_number(row, 4), row_number(row, 3),
                               store->shared->connected_at};
    return false;
}

bool postgres_pin(Store *base, StoreHead *head, Error *error)
{
    Postgres *store = (Postgres *)base;
    PgStatement begin = {.text = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"};
    store->pinned = pg_session_landmark(store);
    store->is_pinned = pg_session_run(store, &begin, NULL, NULL, error);
    if (!store->is_pinned)
        return false;
    *head = (StoreHead){0};
    memcpy(head->epoch, store->pinned.epoch, sizeof head->epoch);
    PgStatement statement =
        pg_session_statement(store, base->format == 1 ? read_head_1 : read_head_2);
    bool ok =
        pg_session_run(store, &statement, take_head, &(HeadRead){store, head}, error) &&
        (head->revision == head->pruned || store->head.checksum != 0 ||
         FAIL(error, ERROR_INTERNAL, "the store is damaged: its log does not end at its revision"));
    if (!ok)
        postgres_unpin(base);
    else if (!store->is_following) /* or else postgres_confirm_pinned() does this */
        pg_session_advance(store, head->revision, store->head.checksum);
    return ok;
}

void postgres_unpin(Store *base)
{
    Postgres *store = (Postgres *)base;
    if (!pg_link_run_script(&store->link, "ROLLBACK"))
        pg_link_close(&store->link);
    store->is_pinned = false;
}

typedef struct Scan {
    Postgres *store;
    union {
        VersionVisitor *version;
        BrickVisitor *brick;
        LogVisitor *entry;
    } visit;
    void *context;
    Error *error;
    bool failed, stopped;
    uint64_t revision, checksum; /* of the last entry that was visited */
    LogRange range;
    int count;
    uint64_t unproved; /* the last entry that was skipped because it may not yet be durable */
} Scan;

static BrickVersion version_of(const Row *row)
{
    BrickVersion version = {.place.lod = -1, .revision = (uint64_t)row_number(row, 1)};
    Bytes place = row_bytes(row, 0);
    if (place.data && place.size == sizeof version.place)
        memcpy(&version.place, place.data, place.size);
    return version;
}

static bool take_version(void *context, const Row *row)
{
    const Scan *scan = context;
    return scan->visit.version(scan->context, (IndexItem){version_of(row), row_number(row, 2)});
}

static bool take_brick(void *context, const Row *row)
{
    Scan *scan = context;
    Buffer *bytes = &scan->store->brick;
    BrickVersion version = version_of(row);
    bytes->size = 0;
    scan->failed = !buffer_append(bytes, row_bytes(row, 2).data, row_bytes(row, 2).size);
    if (scan->failed) {
        buffer_free(bytes);
        return error_no_memory(scan->error);
    }
    brick_change_revision(bytes->data, bytes->size, (BrickVersion){version.place, 0},
                          version.revision);
    return scan->visit.brick(scan->context, (StoredBrick){version, {bytes->data, bytes->size}});
}

static bool take_entry(void *context, const Row *row)
{
    Scan *scan = context;
    LogEntry entry = {(uint64_t)row_number(row, 0),
                      row_number(row, 1),
                      row_bytes(row, 2),
                      row_bytes(row, 3),
                      row_bytes(row, 4),
                      row_bytes(row, 5),
                      row_bytes(row, 6),
                      row_bytes(row, 7),
                      row_bytes(row, 10),
                      row_bytes(row, 11),
                      row_bytes(row, 12),
                      row_bytes(row, 13)};
    /* Only the writer checks durability: readers are asked only for published revisions. */
    const Postgres *store = scan->store;
    if (store->is_writer && !store->is_pinned && row_number(row, 9) &&
        !durability_is_known(store, entry.revision)) {
        scan->unproved = entry.revision;
        return true;
    }
    scan->failed = postgres_checksum(&entry) != (uint64_t)row_number(row, 8);
    if (scan->failed)
        return entry_damaged(&entry, scan->error);
    scan->count++;
    scan->revision = entry.revision;
    scan->checksum = (uint64_t)row_number(row, 8);
    scan->stopped = !scan->visit.entry(scan->context, &entry);
    return !scan->stopped;
}

static bool scan_rows(Scan *scan, PgStatement *statement, RowVisitor *take)
{
    return pg_session_run(scan->store, statement, take, scan, scan->error) && !scan->failed;
}

bool postgres_scan_index(Store *base, VersionVisitor *visit, void *context, Error *error)
{
    Scan scan = {(Postgres *)base, {.version = visit}, context, .error = error};
    PgStatement statement = pg_session_statement(
        scan.store,
        "SELECT place, revision, is_tombstone FROM ("
        "    SELECT world, place, revision, 0::bigint AS is_tombstone FROM terraind.bricks"
        "    UNION ALL SELECT world, place, revision, 1::bigint FROM terraind.tombstones"
        ") AS items WHERE world = $1 AND " CHECK_HISTORY " ORDER BY 1, 2");
    return scan_rows(&scan, &statement, take_version);
}

bool postgres_scan_bricks(Store *base, BrickVisitor *visit, void *context, Error *error)
{
    Scan scan = {(Postgres *)base, {.brick = visit}, context, .error = error};
    PgStatement statement = pg_session_statement(
        scan.store,
        "SELECT DISTINCT ON (place) place, revision, data FROM terraind.bricks AS brick"
        " WHERE world = $1 AND NOT EXISTS (SELECT FROM terraind.tombstones"
        "    WHERE world = $1 AND place = brick.place AND revision > brick.revision OFFSET 0)"
        " AND " CHECK_HISTORY " ORDER BY 1 DESC, 2 DESC");
    return scan_rows(&scan, &statement, take_brick);
}

bool postgres_read_brick(Store *base, BrickVersion version, BrickVisitor *visit, void *context,
                         Error *error)
{
    Scan scan = {(Postgres *)base, {.brick = visit}, context, .error = error};
    PgStatement statement = pg_session_statement(
        scan.store, "SELECT place, revision, data FROM terraind.bricks"
                    " WHERE world = $1 AND place = $6 AND revision = $7 AND " CHECK_HISTORY);
    statement_bytes(&statement, (Bytes){&version.place, sizeof version.place});
    statement_number(&statement, (int64_t)version.revision);
    return scan_rows(&scan, &statement, take_brick);
}

bool postgres_scan_undo(Store *base, const UndoRange *ranges, size_t count, BrickVisitor *visit,
                        void *context, Error *error)
{
    Scan scan = {(Postgres *)base, {.brick = visit}, context, .error = error};
    PgStatement statement = pg_session_statement(
        scan.store, "SELECT at, revision, data FROM unnest($6::bytea[], $7::bigint[], $8::bigint[])"
                    "    WITH ORDINALITY AS given(at, low, high, number), LATERAL ("
                    "        SELECT revision, data FROM terraind.undo WHERE world = $1"
                    "        AND place = at AND revision BETWEEN low AND high OFFSET 0) AS found"
                    " WHERE " CHECK_HISTORY " ORDER BY number, revision DESC");
    Buffer *places = statement_blobs(&statement);
    Buffer *lows = statement_numbers(&statement);
    Buffer *highs = statement_numbers(&statement);
    for (size_t i = 0; i < count; i++) {
        array_add(places, (Bytes){&ranges[i].place, sizeof(ChunkKey)});
        array_add_number(lows, (int64_t)ranges[i].from);
        array_add_number(highs, (int64_t)MIN(ranges[i].until, INT64_MAX));
    }
    return scan_rows(&scan, &statement, take_brick);
}

bool postgres_scan_all_undo(Store *base, BrickVisitor *visit, void *context, Error *error)
{
    Scan scan = {(Postgres *)base, {.brick = visit}, context, .error = error};
    PgStatement statement = pg_session_statement(
        scan.store, "SELECT place, revision, data FROM terraind.undo WHERE world = $1"
                    " AND revision > (SELECT pruned FROM terraind.horizons WHERE world = $1)"
                    " AND " CHECK_HISTORY);
    return scan_rows(&scan, &statement, take_brick);
}

bool postgres_read_pruned(Store *base, uint64_t *pruned, Error *error)
{
    Postgres *store = (Postgres *)base;
    int64_t number = 0;
    PgStatement statement = pg_session_statement(
        store, "SELECT pruned FROM terraind.horizons WHERE world = $1 AND " CHECK_HISTORY);
    const bool ok = pg_session_run(store, &statement, take_number, &number, error);
    *pruned = (uint64_t)number;
    return ok;
}

static bool scan_for_id(Scan *scan, Bytes id)
{
    PgStatement statement =
        pg_session_statement(scan->store, "SELECT " LOG_COLUMNS " FROM terraind.edits"
                                          " WHERE id = $6 AND world + 0 = $1 AND " CHECK_HISTORY);
    statement_bytes(&statement, id);
    scan->unproved = 0;
    return scan_rows(scan, &statement, take_entry);
}

bool postgres_find_edit(Store *base, Bytes id, LogVisitor *visit, void *context, Error *error)
{
    Scan scan = {(Postgres *)base, {.entry = visit}, context, .error = error};
    bool ok = scan_for_id(&scan, id);
    while (ok && scan.unproved)
        ok = durability_await(scan.store, scan.unproved, error) && scan_for_id(&scan, id);
    return ok;
}

#define LOG_PAGE_WHERE(condition)                                                                  \
    "SELECT " LOG_COLUMNS " FROM terraind.edits WHERE " condition                                  \
    " AND revision > $6 AND revision <= $7 AND " CHECK_HISTORY " ORDER BY revision LIMIT $8"

static bool scan_page(Scan *scan)
{
    const Bytes tag = scan->range.tag;
    PgStatement statement =
        pg_session_statement(scan->store, tag.data ? LOG_PAGE_WHERE("tag = $9 AND world + 0 = $1")
                                                   : LOG_PAGE_WHERE("world = $1"));
    statement_number(&statement, (int64_t)scan->revision);
    statement_number(&statement, (int64_t)scan->range.until);
    statement_number(&statement, LOG_PAGE);
    if (tag.data)
        statement_bytes(&statement, tag);
    scan->count = 0;
    scan->unproved = 0;
    bool ok = scan_rows(scan, &statement, take_entry);
    if (scan->count > 0)
        pg_session_advance(scan->store, scan->revision, scan->checksum);
    return ok;
}

static bool scan_pages(Scan *scan)
{
    bool ok;
    do
        ok = scan_page(scan);
    while (ok && scan->count == LOG_PAGE && !scan->stopped);
    return ok;
}

bool postgres_scan_log(Store *base, LogRange range, LogVisitor *visit, void *context, Error *error)
{
    Scan scan = {(Postgres *)base,        {.entry = visit}, context, error,
                 .revision = range.after, .range = range};
    scan.store->is_following |= !scan.store->is_pinned;
    /* The scan waits only once, or it might never end in a busy world. Later edits send
     * notifications of their own. */
    return scan_pages(&scan) &&
           (!scan.unproved ||
            (durability_await(scan.store, scan.unproved, error) && scan_pages(&scan)));
}
