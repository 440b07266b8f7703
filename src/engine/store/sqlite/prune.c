/* Forgets the oldest entries of a SQLite store's log, and their undo records. SQLite reuses the
 * pages that this frees. No checksum is checked, so a damaged entry can be pruned too. */
#include "engine/store/sqlite/sqlite.h"

static bool prepare(Sqlite *store, const char *text, sqlite3_stmt **statement, Error *error)
{
    return sqlite3_prepare_v2(store->db, text, -1, statement, NULL) == SQLITE_OK ||
           sql_failed(store, error);
}

static bool run_on_revision(Sqlite *store, const char *text, uint64_t revision, Error *error)
{
    sqlite3_stmt *statement = NULL;
    if (!prepare(store, text, &statement, error))
        return false;
    sqlite3_bind_int64(statement, 1, (sqlite3_int64)revision);
    const bool ok = sqlite3_step(statement) == SQLITE_DONE || sql_failed(store, error);
    sqlite3_finalize(statement);
    return ok;
}

static bool drop_records(Sqlite *store, sqlite3_stmt *drop, const LogEntry *entry, Error *error)
{
    bool ok = true;
    sqlite3_bind_int64(drop, 4, (sqlite3_int64)entry->revision);
    for (size_t i = 0; ok && i < entry_place_count(entry); i++) {
        for (int axis = 0; axis < 3; axis++)
            sqlite3_bind_int(drop, 1 + axis, entry_place(entry, i).at[axis]);
        ok = sqlite3_step(drop) == SQLITE_DONE || sql_failed(store, error);
        sqlite3_reset(drop);
    }
    return ok;
}

/* Deletes the records of one transaction's worth of entries, and moves `last` to the last of
 * those entries. */
static bool drop_oldest_records(Sqlite *store, uint64_t *last, Error *error)
{
    sqlite3_stmt *row = NULL;
    sqlite3_stmt *drop = NULL;
    bool ok = prepare(store,
                      "SELECT revision, undo_places, " PRUNE_ENTRY_BYTES " FROM edits"
                      " WHERE revision <= ? ORDER BY revision LIMIT " NUMBER(PRUNE_ENTRIES),
                      &row, error) &&
              prepare(store, "DELETE FROM undo WHERE x = ? AND y = ? AND z = ? AND revision = ?",
                      &drop, error);
    sqlite3_bind_int64(row, 1, (sqlite3_int64)*last);
    for (int64_t bytes = 0; ok && bytes < PRUNE_BYTES;) {
        const int status = sqlite3_step(row);
        if (status != SQLITE_ROW) {
            ok = status == SQLITE_DONE || sql_failed(store, error);
            break;
        }
        *last = (uint64_t)sqlite3_column_int64(row, 0);
        bytes += sqlite3_column_int64(row, 2);
        const void *places = sqlite3_column_blob(row, 1);
        const LogEntry entry = {*last, .places = {places, (size_t)sqlite3_column_bytes(row, 1)}};
        ok = drop_records(store, drop, &entry, error);
    }
    sqlite3_finalize(row);
    sqlite3_finalize(drop);
    return ok;
}

bool sqlite_prune(Store *base, uint64_t until, uint64_t *pruned, Error *error)
{
    Sqlite *store = (Sqlite *)base;
    uint64_t last = until;
    folder_begin_writing(base->folder);
    const bool ok =
        sql_run(store, "BEGIN IMMEDIATE", error) && drop_oldest_records(store, &last, error) &&
        run_on_revision(store, "DELETE FROM edits WHERE revision <= ?", last, error) &&
        run_on_revision(store, "UPDATE head SET pruned = ?1 WHERE pruned < ?1", last, error) &&
        sql_run(store, "COMMIT", error);
    sql_roll_back(store);
    folder_end_writing(base->folder);
    return ok && sqlite_read_pruned(base, pruned, error);
}

bool sqlite_start_at(Store *base, uint64_t revision, Error *error)
{
    return run_on_revision((Sqlite *)base, "UPDATE head SET revision = ?1, pruned = ?1", revision,
                           error);
}
