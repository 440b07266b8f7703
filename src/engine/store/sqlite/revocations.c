/* Reads and writes the revocations of a SQLite store. */
#include "base/log.h"
#include "engine/store/sqlite/sqlite.h"

static bool write_cutoff(Sqlite *store, sqlite3_stmt *upsert, Cutoff *cutoff, Error *error)
{
    sqlite3_bind_blob64(upsert, 1, cutoff->subject.data, cutoff->subject.size, SQLITE_STATIC);
    sqlite3_bind_int64(upsert, 2, cutoff->time);
    bool ok = sqlite3_step(upsert) == SQLITE_ROW;
    if (ok)
        cutoff->time = sqlite3_column_int64(upsert, 0);
    ok = (ok && sqlite3_step(upsert) == SQLITE_DONE) || sql_failed(store, error);
    sqlite3_reset(upsert);
    return ok;
}

bool sqlite_write_cutoffs(Store *base, Cutoff *cutoffs, size_t count, int step, Error *error)
{
    static const char text[] =
        "INSERT INTO revocations (subject, cutoff) VALUES (?1, ?2) ON CONFLICT (subject) DO UPDATE"
        "    SET cutoff = max(?2, cutoff + ?3),"
        "        sequence = (SELECT max(sequence) + 1 FROM revocations) "
        "RETURNING cutoff";
    Sqlite *store = (Sqlite *)base;
    sqlite3_stmt *upsert = NULL;
    if (sqlite3_prepare_v2(store->db, text, -1, &upsert, NULL) != SQLITE_OK)
        return sql_failed(store, error);
    sqlite3_bind_int(upsert, 3, step);

    folder_begin_writing(base->folder);
    bool ok = sql_run(store, "BEGIN IMMEDIATE", error);
    for (size_t i = 0; ok && i < count; i++)
        ok = write_cutoff(store, upsert, &cutoffs[i], error);
    ok = ok && sql_run(store, "COMMIT", error);
    sql_roll_back(store);
    folder_end_writing(base->folder);
    sqlite3_finalize(upsert);
    return ok;
}

static bool take_row(CutoffScan *scan, sqlite3_stmt *row)
{
    const void *subject = sqlite3_column_blob(row, 1);
    const size_t size = (size_t)sqlite3_column_bytes(row, 1);
    return cutoff_scan_take(scan, (Bytes){subject, size},
                            (CutoffCursor){.sequence = sqlite3_column_int64(row, 0),
                                           .time = sqlite3_column_int64(row, 2)});
}

bool sqlite_scan_cutoffs(Store *base, CutoffScan *scan, Error *error)
{
    static const char text[] =
        "SELECT sequence, subject, cutoff FROM revocations WHERE sequence > ? ORDER BY sequence";
    Sqlite *store = (Sqlite *)base;
    sqlite3_stmt *row = NULL;
    if (sqlite3_prepare_v2(store->db, text, -1, &row, NULL) != SQLITE_OK)
        return sql_failed(store, error);
    sqlite3_bind_int64(row, 1, scan->cursor->sequence);
    int status;
    do
        status = sqlite3_step(row);
    while (status == SQLITE_ROW && take_row(scan, row));
    const bool ok = status == SQLITE_ROW || status == SQLITE_DONE || sql_failed(store, error);
    sqlite3_finalize(row);
    return ok;
}

/* The old store's head and bricks are not read, since damage to them is why a backup is restored.
 */
static bool merge_old_store(Sqlite *staged, Error *error)
{
    DataFolder *folder = staged->base.folder;
    bool exists;
    if (!sql_find_store(folder, &exists, error))
        return false;
    if (!exists)
        return true;
    Sqlite *old = sql_open_untouched(folder, error);
    const bool ok = old && sql_read_format(old, error) &&
                    (old->base.format == 1 ||
                     store_merge_cutoffs(&old->base, &staged->base, NULL, &(uint64_t){0}, error));
    sql_close(old);
    return ok;
}

bool sql_inherit_cutoffs(DataFolder *folder, Error *error)
{
    Sqlite *staged = sql_open(folder->scratch, folder, SQLITE_OPEN_READWRITE, error);
    bool ok = staged && sql_run(staged, "PRAGMA synchronous = OFF", error);
    if (ok && !merge_old_store(staged, error)) {
        /* A store that is damaged, or of a later format, must not prevent its own replacement. */
        ok = error->code == ERROR_INTERNAL || error->code == ERROR_CONFLICT;
        error_prefix(error, "cannot keep the revocations of %s: ", folder->store);
        if (ok)
            log_write(LOG_WARNING, "%s. Make the recent ones again", error->message);
    }
    sql_close(staged);
    return ok;
}
