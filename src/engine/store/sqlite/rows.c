/* Reads and writes the bricks, the log and the undo records of a SQLite store. */
#include "engine/store/checksum.h"
#include "engine/store/sqlite/sqlite.h"

#define LOG_COLUMNS                                                                                \
    "revision, time, id, tag, brushes, volumes, written, checksum, options, pieces, totals, "      \
    "undo_places"
#define IN_RANGE "revision > ?1 AND revision <= ?2 ORDER BY revision"
#define ONE_PLACE "lod = ? AND x = ? AND y = ? AND z = ?"
#define ONE_VERSION ONE_PLACE " AND revision = ?"

static const char *const sources[STATEMENT_COUNT] = {
    [SQL_READ_BRICK] = "SELECT data FROM bricks WHERE " ONE_VERSION,
    [SQL_FIND_EDIT] = "SELECT " LOG_COLUMNS " FROM edits WHERE id = ?",
    [SQL_SCAN_LOG] = "SELECT " LOG_COLUMNS " FROM edits WHERE " IN_RANGE,
    [SQL_SCAN_TAG] = "SELECT " LOG_COLUMNS " FROM edits INDEXED BY edits_by_tag "
                     "WHERE tag = ?3 AND " IN_RANGE,
    [SQL_READ_PRUNED] = "SELECT pruned FROM head",
    [SQL_SCAN_UNDO] = "SELECT 0, x, y, z, revision, data FROM undo WHERE x = ?2 AND y = ?3 "
                      "AND z = ?4 AND revision BETWEEN ?5 AND ?6 ORDER BY revision DESC",
    [SQL_SCAN_ALL_UNDO] = "SELECT 0, x, y, z, revision, data FROM undo "
                          "WHERE revision > (SELECT pruned FROM head)",
    [SQL_SCAN_INDEX] = "SELECT lod, x, y, z, revision, 0 FROM bricks INDEXED BY brick_index "
                       "UNION ALL SELECT *, 1 FROM tombstones ORDER BY 1, 2, 3, 4, 5",
    [SQL_SCAN_BRICKS] = "SELECT lod, x, y, z, latest, data FROM (SELECT lod, x, y, z,"
                        "    max(revision) AS latest, rowid AS row FROM bricks GROUP BY 1, 2, 3, 4"
                        ") AS last CROSS JOIN (SELECT rowid AS row, data FROM bricks) USING (row) "
                        "WHERE NOT EXISTS (SELECT 1 FROM tombstones WHERE revision > latest"
                        "    AND (lod, x, y, z) = (last.lod, last.x, last.y, last.z))",
    [SQL_ADD_EDIT] = "INSERT INTO edits VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
    [SQL_ADD_BRICK] = "INSERT INTO bricks VALUES (?, ?, ?, ?, ?, ?)",
    [SQL_ADD_UNDO] = "INSERT INTO undo VALUES (?2, ?3, ?4, ?5, ?6)",
    [SQL_DROP_BRICK] = "DELETE FROM bricks WHERE " ONE_VERSION,
    [SQL_ADD_TOMBSTONE] = "INSERT INTO tombstones VALUES (?, ?, ?, ?, ?)",
    [SQL_DROP_OLDER_BRICKS] = "DELETE FROM bricks WHERE " ONE_PLACE " AND revision < ?",
    [SQL_DROP_TOMBSTONE] = "DELETE FROM tombstones WHERE " ONE_VERSION,
    [SQL_USE_MATERIAL] = "UPDATE materials SET used = 1 WHERE id = ? AND NOT used",
    [SQL_SET_HEAD] = "UPDATE head SET revision = ?, index_digest = ?",
    [SQL_BEGIN] = "BEGIN IMMEDIATE",
    [SQL_COMMIT] = "COMMIT",
};

/* Returns a prepared statement, or NULL. SQLite's bind calls accept NULL, and finish() reports
 * it. */
static sqlite3_stmt *statement(Sqlite *store, Statement which)
{
    sqlite3_stmt **kept = &store->statements[which];
    if (!*kept)
        sqlite3_prepare_v3(store->db, sources[which], -1, SQLITE_PREPARE_PERSISTENT, kept, NULL);
    return *kept;
}

static int step(sqlite3_stmt *statement)
{
    return statement ? sqlite3_step(statement) : SQLITE_ERROR;
}

static bool finish(Sqlite *store, sqlite3_stmt *statement, int status, Error *error)
{
    bool ok = status == SQLITE_ROW || status == SQLITE_DONE || sql_failed(store, error);
    sqlite3_reset(statement);
    return ok;
}

static bool execute(Sqlite *store, sqlite3_stmt *statement, Error *error)
{
    return finish(store, statement, step(statement), error);
}

static sqlite3_stmt *with_version(Sqlite *store, Statement which, BrickVersion version)
{
    sqlite3_stmt *bound = statement(store, which);
    sqlite3_bind_int(bound, 1, version.place.lod);
    for (int axis = 0; axis < 3; axis++)
        sqlite3_bind_int(bound, 2 + axis, version.place.at[axis]);
    sqlite3_bind_int64(bound, 5, (sqlite3_int64)version.revision);
    return bound;
}

static void bind_blob(sqlite3_stmt *statement, int column, Bytes bytes)
{
    sqlite3_bind_blob64(statement, column, bytes.data ? bytes.data : "", bytes.size, SQLITE_STATIC);
}

static void bind_blob_or_null(sqlite3_stmt *statement, int column, Bytes bytes)
{
    sqlite3_bind_blob64(statement, column, bytes.data, bytes.size, SQLITE_STATIC);
}

static void bind_text(sqlite3_stmt *statement, int column, Bytes text)
{
    sqlite3_bind_text(statement, column, text.data, (int)text.size, SQLITE_STATIC);
}

static Bytes column_bytes(sqlite3_stmt *row, int column)
{
    if (sqlite3_column_type(row, column) == SQLITE_NULL)
        return (Bytes){0};
    const void *data = sqlite3_column_blob(row, column);
    return data ? (Bytes){data, (size_t)sqlite3_column_bytes(row, column)} : (Bytes){"", 0};
}

bool sqlite_read_brick(Store *base, BrickVersion version, BrickVisitor *visit, void *context,
                       Error *error)
{
    Sqlite *store = (Sqlite *)base;
    sqlite3_stmt *row = with_version(store, SQL_READ_BRICK, version);
    int status = step(row);
    if (status == SQLITE_ROW)
        visit(context, (StoredBrick){version, column_bytes(row, 0)});
    return finish(store, row, status, error);
}

static BrickVersion version_of(sqlite3_stmt *row)
{
    ChunkKey place = {
        sqlite3_column_int(row, 0),
        {sqlite3_column_int(row, 1), sqlite3_column_int(row, 2), sqlite3_column_int(row, 3)}};
    return (BrickVersion){place, (uint64_t)sqlite3_column_int64(row, 4)};
}

bool sqlite_scan_index(Store *base, VersionVisitor *visit, void *context, Error *error)
{
    Sqlite *store = (Sqlite *)base;
    sqlite3_stmt *row = statement(store, SQL_SCAN_INDEX);
    int status;
    do
        status = step(row);
    while (status == SQLITE_ROW &&
           visit(context, (IndexItem){version_of(row), sqlite3_column_int(row, 5)}));
    return finish(store, row, status, error);
}

/* Returns the last step's status, which is SQLITE_ROW if the visitor ended the scan. */
static int visit_bricks(sqlite3_stmt *row, BrickVisitor *visit, void *context)
{
    int status;
    do
        status = step(row);
    while (status == SQLITE_ROW &&
           visit(context, (StoredBrick){version_of(row), column_bytes(row, 5)}));
    return status;
}

bool sqlite_scan_bricks(Store *base, BrickVisitor *visit, void *context, Error *error)
{
    Sqlite *store = (Sqlite *)base;
    sqlite3_stmt *row = statement(store, SQL_SCAN_BRICKS);
    return finish(store, row, visit_bricks(row, visit, context), error);
}

bool sqlite_scan_undo(Store *base, const UndoRange *ranges, size_t count, BrickVisitor *visit,
                      void *context, Error *error)
{
    Sqlite *store = (Sqlite *)base;
    int status = SQLITE_DONE;
    for (size_t i = 0; i < count && status == SQLITE_DONE; i++) {
        sqlite3_stmt *row =
            with_version(store, SQL_SCAN_UNDO, (BrickVersion){ranges[i].place, ranges[i].from});
        sqlite3_bind_int64(row, 6, (sqlite3_int64)MIN(ranges[i].until, INT64_MAX));
        status = visit_bricks(row, visit, context);
        if (!finish(store, row, status, error))
            return false;
    }
    return true;
}

bool sqlite_scan_all_undo(Store *base, BrickVisitor *visit, void *context, Error *error)
{
    Sqlite *store = (Sqlite *)base;
    sqlite3_stmt *row = statement(store, SQL_SCAN_ALL_UNDO);
    return finish(store, row, visit_bricks(row, visit, context), error);
}

bool sqlite_read_pruned(Store *base, uint64_t *pruned, Error *error)
{
    Sqlite *store = (Sqlite *)base;
    sqlite3_stmt *row = statement(store, SQL_READ_PRUNED);
    const int status = step(row);
    *pruned = status == SQLITE_ROW ? (uint64_t)sqlite3_column_int64(row, 0) : 0;
    return finish(store, row, status, error);
}

static int64_t checksum_of(const LogEntry *entry)
{
    return (int64_t)entry_checksum(entry, entry->revision);
}

static bool visit_log(Sqlite *store, sqlite3_stmt *row, LogVisitor *visit, void *context,
                      Error *error)
{
    int status;
    while ((status = step(row)) == SQLITE_ROW) {
        LogEntry entry = {(uint64_t)sqlite3_column_int64(row, 0),
                          sqlite3_column_int64(row, 1),
                          column_bytes(row, 2),
                          column_bytes(row, 3),
                          column_bytes(row, 4),
                          column_bytes(row, 5),
                          .written = column_bytes(row, 6),
                          .options = column_bytes(row, 8),
                          .pieces = column_bytes(row, 9),
                          .totals = column_bytes(row, 10),
                          .places = column_bytes(row, 11)};
        if (checksum_of(&entry) != sqlite3_column_int64(row, 7)) {
            sqlite3_reset(row);
            return entry_damaged(&entry, error);
        }
        if (!visit(context, &entry))
            break;
    }
    return finish(store, row, status, error);
}

bool sqlite_find_edit(Store *base, Bytes id, LogVisitor *visit, void *context, Error *error)
{
    Sqlite *store = (Sqlite *)base;
    sqlite3_stmt *row = statement(store, SQL_FIND_EDIT);
    bind_text(row, 1, id);
    return visit_log(store, row, visit, context, error);
}

bool sqlite_scan_log(Store *base, LogRange range, LogVisitor *visit, void *context, Error *error)
{
    Sqlite *store = (Sqlite *)base;
    sqlite3_stmt *row = statement(store, range.tag.data ? SQL_SCAN_TAG : SQL_SCAN_LOG);
    sqlite3_bind_int64(row, 1, (sqlite3_int64)range.after);
    sqlite3_bind_int64(row, 2, (sqlite3_int64)range.until);
    if (range.tag.data)
        bind_text(row, 3, range.tag);
    return visit_log(store, row, visit, context, error);
}

static bool add_entry(Sqlite *store, const LogEntry *entry, Error *error)
{
    sqlite3_stmt *insert = statement(store, SQL_ADD_EDIT);
    sqlite3_bind_int64(insert, 1, (sqlite3_int64)entry->revision);
    sqlite3_bind_int64(insert, 2, entry->time);
    bind_text(insert, 3, entry->id);
    bind_text(insert, 4, entry->tag);
    bind_blob(insert, 5, entry->brushes);
    bind_blob(insert, 6, entry->volumes);
    bind_blob(insert, 7, entry->written);
    sqlite3_bind_int64(insert, 8, checksum_of(entry));
    bind_blob_or_null(insert, 9, entry->options);
    bind_blob_or_null(insert, 10, entry->pieces);
    bind_blob_or_null(insert, 11, entry->totals);
    bind_blob_or_null(insert, 12, entry->places);
    return execute(store, insert, error);
}

static bool add_bricks(Sqlite *store, Statement which, const Buffer *bricks, Error *error)
{
    bool ok = true;
    for (size_t i = 0; ok && i < BUFFER_COUNT(bricks, StoredBrick); i++) {
        const StoredBrick *brick = &BUFFER_ITEMS(bricks, StoredBrick)[i];
        sqlite3_stmt *insert = with_version(store, which, brick->version);
        bind_blob(insert, 6, brick->bytes);
        ok = execute(store, insert, error);
    }
    return ok;
}

static bool drop_item(Sqlite *store, IndexItem item, Error *error)
{
    if (!item.is_tombstone)
        return execute(store, with_version(store, SQL_DROP_BRICK, item.version), error);
    return execute(store, with_version(store, SQL_DROP_OLDER_BRICKS, item.version), error) &&
           execute(store, with_version(store, SQL_DROP_TOMBSTONE, item.version), error);
}

static bool set_head(Sqlite *store, const Transaction *transaction, Error *error)
{
    sqlite3_stmt *update = statement(store, SQL_SET_HEAD);
    sqlite3_bind_int64(update, 1, (sqlite3_int64)transaction->revision);
    sqlite3_bind_int64(update, 2, (sqlite3_int64)transaction->index_digest);
    return execute(store, update, error);
}

static bool write_rows(Sqlite *store, const Transaction *transaction, Error *error)
{
    bool ok =
        execute(store, statement(store, SQL_BEGIN), error) && set_head(store, transaction, error);
    for (size_t i = 0; ok && i < BUFFER_COUNT(&transaction->obsolete, IndexItem); i++)
        ok = drop_item(store, BUFFER_ITEMS(&transaction->obsolete, IndexItem)[i], error);
    for (size_t i = 0; ok && i < BUFFER_COUNT(&transaction->tombstones, BrickVersion); i++) {
        BrickVersion version = BUFFER_ITEMS(&transaction->tombstones, BrickVersion)[i];
        ok = execute(store, with_version(store, SQL_ADD_TOMBSTONE, version), error);
    }
    for (size_t i = 0; ok && i < BUFFER_COUNT(&transaction->entries, LogEntry); i++)
        ok = add_entry(store, &BUFFER_ITEMS(&transaction->entries, LogEntry)[i], error);
    ok = ok && add_bricks(store, SQL_ADD_BRICK, &transaction->bricks, error) &&
         add_bricks(store, SQL_ADD_UNDO, &transaction->undo, error);
    for (int id = FIRST_CUSTOM_MATERIAL; ok && id < MATERIAL_COUNT; id++) {
        if (transaction->material_used[id]) {
            sqlite3_bind_int(statement(store, SQL_USE_MATERIAL), 1, id);
            ok = execute(store, statement(store, SQL_USE_MATERIAL), error);
        }
    }
    return ok;
}

/* A transaction whose sync failed may still lie whole in the write-ahead log, where recovery would
 * find it. Any later transaction overwrites it, so one is written before the edits are reported as
 * refused. If that fails too, the edits are in doubt. */
static bool refuse(Sqlite *store, Error *error)
{
    sql_roll_back(store);
    if (store->in_doubt)
        store->in_doubt = !sql_run(store, "UPDATE head SET fence = fence + 1", &(Error){0});
    if (store->in_doubt)
        error->code = ERROR_IN_DOUBT;
    return false;
}

static bool write_and_sync(Sqlite *store, const Transaction *transaction, Error *error)
{
    if (!write_rows(store, transaction, error))
        return refuse(store, error);
    sqlite3_stmt *end = statement(store, SQL_COMMIT);
    int status = step(end);
    int cause = sqlite3_extended_errcode(store->db);
    if (!finish(store, end, status, error)) {
        store->in_doubt |= cause != SQLITE_FULL && cause != SQLITE_IOERR_WRITE;
        return refuse(store, error);
    }
    store->in_doubt = false;
    return true;
}

bool sqlite_write(Store *base, Transaction *transaction, Error *error)
{
    /* A staged store is another file, and must not hold up the edits. */
    if (!base->is_serving)
        return write_and_sync((Sqlite *)base, transaction, error);
    folder_begin_writing(base->folder);
    const bool ok = write_and_sync((Sqlite *)base, transaction, error);
    folder_end_writing(base->folder);
    if (ok)
        folder_note_acknowledged(base->folder, transaction->revision);
    return ok;
}
