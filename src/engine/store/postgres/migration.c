/* Finds out a world's format, and runs migration.sql. */
#include <inttypes.h>

#include "engine/store/postgres/migration.h"
#include "engine/store/postgres/postgres.h"

static bool read_number(Postgres *store, PgStatement *statement, int64_t *number, Error *error)
{
    return pg_session_run_once(store, statement, take_number, number, error);
}

bool pg_check_schema_format(Postgres *store, Error *error)
{
    int64_t version = 0;
    PgStatement statement = {.text = "SELECT version FROM terraind.format"};
    return read_number(store, &statement, &version, error) &&
           store_check_format("database", version, error);
}

bool pg_read_world_format(Postgres *store, int64_t world, Error *error)
{
    int64_t has_table = 0;
    int64_t version = 1;
    PgStatement find_table = {.text = "SELECT count(*) FROM pg_tables WHERE schemaname = 'terraind'"
                                      " AND tablename = 'world_formats'"};
    if (!read_number(store, &find_table, &has_table, error))
        return false;
    if (has_table) {
        PgStatement statement = {.text =
                                     "SELECT version FROM terraind.world_formats WHERE world = $1"};
        statement_number(&statement, world);
        if (!read_number(store, &statement, &version, error))
            return false;
    }
    store->store.format = (int)version;
    return store_check_format("world", version, error);
}

bool postgres_migrate(Store *base, Error *error)
{
    /* One message is one transaction, so a daemon that freezes cannot keep the locks. */
    Postgres *store = (Postgres *)base;
    Buffer script = {0};
    buffer_printf(&script, "SET terraind.world = %" PRId64 ";", store->shared->world);
    buffer_append(&script, migration_sql, sizeof migration_sql);
    /* Indexing the tags reads the whole log. */
    const int64_t timeout = store->link.timeout;
    store->link.timeout = BULK_TIMEOUT;
    const bool ok = (!script.failed || error_no_memory(error)) &&
                    (pg_link_run_script(&store->link, (const char *)script.data) ||
                     FAIL(error, ERROR_UNAVAILABLE, "PostgreSQL: %s", store->link.cause));
    store->link.timeout = timeout;
    buffer_free(&script);
    return ok;
}
