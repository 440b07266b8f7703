/* Brings a SQLite store from format 1 to format 2. A new store is made in format 1 and migrated
 * too, so there is one way to reach the present schema. */
#include "engine/store/sqlite/sqlite.h"

typedef bool MigrationStep(Sqlite *store, Error *error);

static bool add_revocations(Sqlite *store, Error *error)
{
    return sql_run(store,
                   "CREATE TABLE revocations (sequence INTEGER PRIMARY KEY,"
                   "    subject BLOB NOT NULL UNIQUE, cutoff INTEGER NOT NULL)",
                   error);
}

/* The entries of format 1 are not rewritten, and read as NULL in the new columns. */
static bool extend_log(Sqlite *store, Error *error)
{
    return sql_run(store,
                   "ALTER TABLE edits ADD options BLOB;"
                   "ALTER TABLE edits ADD pieces BLOB;"
                   "ALTER TABLE edits ADD totals BLOB;"
                   "ALTER TABLE edits ADD undo_places BLOB;"
                   "CREATE INDEX edits_by_tag ON edits (tag) WHERE tag IS NOT NULL;"
                   "ALTER TABLE head ADD pruned INTEGER NOT NULL DEFAULT 0",
                   error);
}

/* The rows lie in the order written, so their pages are full, and pruning frees whole pages. */
static bool add_undo(Sqlite *store, Error *error)
{
    return sql_run(store,
                   "CREATE TABLE undo (x INTEGER NOT NULL, y INTEGER NOT NULL, z INTEGER NOT NULL,"
                   "    revision INTEGER NOT NULL, data BLOB NOT NULL);"
                   "CREATE UNIQUE INDEX undo_index ON undo (x, y, z, revision)",
                   error);
}

static bool add_tombstones(Sqlite *store, Error *error)
{
    return sql_run(store,
                   "CREATE TABLE tombstones (lod INTEGER, x INTEGER, y INTEGER, z INTEGER,"
                   "    revision INTEGER, PRIMARY KEY (lod, x, y, z, revision)) WITHOUT ROWID",
                   error);
}

/* Each change to format 2 is one more step. They run in this order, in one transaction. */
static MigrationStep *const steps[] = {
    add_revocations,
    extend_log,
    add_undo,
    add_tombstones,
};

bool sqlite_migrate(Store *base, Error *error)
{
    Sqlite *store = (Sqlite *)base;
    bool ok = sql_run(store, "BEGIN IMMEDIATE", error);
    for (size_t i = 0; ok && i < COUNT_OF(steps); i++)
        ok = steps[i](store, error);
    ok = ok && sql_run(store, "PRAGMA user_version = " NUMBER(STORE_FORMAT) "; COMMIT", error);
    sql_roll_back(store);
    return ok;
}
