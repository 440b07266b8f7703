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

/* Each change to format 2 is one more step. They run in this order, in one transaction. */
static MigrationStep *const steps[] = {
    add_revocations,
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
