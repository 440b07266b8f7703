/* Forgets the oldest entries of a PostgreSQL store's log, and their undo records. migration.sql
 * has terraind.prune(). */
#include "engine/store/postgres/postgres.h"

/* The last entry that one transaction should take, or $6 if the log has none up to that. */
#define LAST_TO_PRUNE                                                                              \
    "(SELECT coalesce(max(revision), $6) FROM ("                                                   \
    "    SELECT revision, sum(bytes) OVER (ORDER BY revision) - bytes AS earlier FROM ("           \
    "        SELECT revision, " PRUNE_ENTRY_BYTES " AS bytes FROM terraind.edits"                  \
    "        WHERE world = $1 AND revision <= $6"                                                  \
    "        AND revision > (SELECT pruned FROM terraind.horizons WHERE world = $1)"               \
    "        ORDER BY revision LIMIT $7) AS oldest) AS summed WHERE earlier < $8::bigint)"

bool postgres_prune(Store *base, uint64_t until, uint64_t *pruned, Error *error)
{
    Postgres *store = (Postgres *)base;
    int64_t last = 0;
    PgStatement statement = pg_session_statement(
        store, "SELECT terraind.prune($1, $2, $3, $4, $5, " LAST_TO_PRUNE ") FROM " COMMIT_DURABLY);
    statement_number(&statement, (int64_t)until);
    statement_number(&statement, PRUNE_ENTRIES);
    statement_number(&statement, PRUNE_BYTES);
    const bool ok = pg_session_run(store, &statement, take_number, &last, error);
    *pruned = (uint64_t)last;
    return ok;
}

bool postgres_start_at(Store *base, uint64_t revision, Error *error)
{
    Postgres *store = (Postgres *)base;
    PgStatement statement = pg_session_statement(
        store, "WITH moved AS (UPDATE terraind.horizons SET pruned = $6 WHERE world = $1) "
               "UPDATE terraind.heads SET revision = $6 WHERE world = $1 AND " CHECK_HISTORY);
    statement_number(&statement, (int64_t)revision);
    return pg_session_run(store, &statement, NULL, NULL, error);
}
