/* Reads and writes the revocations of a PostgreSQL store. terraind.revoke(), in migration.sql, is
 * the other half. */
#include "engine/store/postgres/postgres.h"

static bool take_stored(void *context, const Row *row)
{
    Cutoff **next = context;
    (*next)++->time = row_number(row, 0);
    return true;
}

/* The call always writes, so its success shows that the standby has the cutoffs: see
 * durability.c. */
bool postgres_write_cutoffs(Store *base, Cutoff *cutoffs, size_t count, int step, Error *error)
{
    Postgres *store = (Postgres *)base;
    PgStatement statement = pg_session_statement(
        store, "SELECT terraind.revoke($1, $2, $3, $4, $5, $6, $7, $8) FROM " COMMIT_DURABLY);
    Buffer *subjects = statement_blobs(&statement);
    Buffer *proposals = statement_numbers(&statement);
    statement_number(&statement, step);
    for (size_t i = 0; i < count; i++) {
        array_add(subjects, cutoffs[i].subject);
        array_add_number(proposals, cutoffs[i].time);
    }
    return pg_session_run(store, &statement, take_stored, &cutoffs, error);
}

static bool take_cutoff(void *scan, const Row *row)
{
    const CutoffCursor cursor = {row_number(row, 1), row_number(row, 2), row_number(row, 3)};
    return cutoff_scan_take(scan, row_bytes(row, 0), cursor);
}

/* A number that changes after a restart, a failover or the loading of a dump. */
#define SERVER                                                                                     \
    "(extract(epoch FROM pg_postmaster_start_time()) * 1e6)::bigint"                               \
    "    + 'terraind.revocations'::regclass::oid::bigint"

/* Another server may lack the last rows that were visited, and give their sequence numbers to
 * others. So there the scan goes on from the cursor only if the cursor's row is still the same. */
bool postgres_scan_cutoffs(Store *base, CutoffScan *scan, Error *error)
{
    Postgres *store = (Postgres *)base;
    PgStatement statement = pg_session_statement(
        store,
        "SELECT subject, sequence, cutoff, (SELECT " SERVER ") FROM terraind.revocations"
        " WHERE world = $1 AND " CHECK_HISTORY " AND sequence > ("
        "    SELECT CASE WHEN $8::bigint = " SERVER " OR EXISTS (SELECT FROM terraind.revocations"
        "        WHERE world = $1 AND sequence = $6 AND cutoff = $7) THEN $6::bigint ELSE 0 END)"
        " ORDER BY sequence");
    statement_number(&statement, scan->cursor->sequence);
    statement_number(&statement, scan->cursor->time);
    statement_number(&statement, scan->cursor->server);
    return pg_session_run(store, &statement, take_cutoff, scan, error);
}

/* Damaged rows are left behind, or a restore would not cure them. */
bool pg_inherit_cutoffs(Postgres *staged, Error *error)
{
    PgStatement statement = {
        .text = "INSERT INTO terraind.revocations AS stored"
                "    SELECT $1, subject, cutoff, sequence + (SELECT coalesce(max(sequence), 0)"
                "        FROM terraind.revocations WHERE world = $1)"
                "    FROM terraind.revocations JOIN terraind.worlds ON world = id WHERE name = $2"
                "    AND cutoff > 0 AND length(subject) BETWEEN 1 AND $3::bigint "
                "ON CONFLICT (subject, world)"
                "    DO UPDATE SET cutoff = greatest(excluded.cutoff, stored.cutoff)"};
    statement_number(&statement, staged->shared->world);
    statement_text(&statement, staged->shared->name);
    statement_number(&statement, MAX_SUBJECT_BYTES);
    return pg_session_run_once(staged, &statement, NULL, NULL, error);
}
