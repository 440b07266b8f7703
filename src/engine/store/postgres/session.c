/* Runs statements on a link: reconnects after a failure, and detects when the database no longer
 * has the history that this daemon knows. */
#include <inttypes.h>
#include <stdio.h>

#include "base/log.h"
#include "engine/store/postgres/postgres.h"

#define RETRY_TIME (500 * MILLISECOND)

/* This is less than STORE_WAIT_MS, and long enough to get past two silent hosts. */
#define CONNECT_TIME (STORE_WAIT_MS * MILLISECOND * 85 / 100)

/* Before it serves, a daemon can wait for libpq to try every host. */
#define FIRST_CONNECT_TIME (600 * SECOND)

/* These settings override the server's defaults. The server's time limits are turned off because
 * the daemon keeps its own; only newer servers know some of them. A plan that was made while the
 * tables were empty must stay good. A COMMIT must reach the disk, and must warn if it has not
 * reached the standby. terraind.check_format() reads the first setting. */
static const char settings[] = "SET terraind.format = " NUMBER(
    STORE_FORMAT) ";"
                  "SET statement_timeout = 0;"
                  "SELECT set_config(name, '0', false)"
                  "    FROM unnest('{transaction_timeout, idle_session_timeout}'::text[]) AS name"
                  "    WHERE current_setting(name, true) IS NOT NULL;"
                  "SET lock_timeout = '4s';"
                  "SET idle_in_transaction_session_timeout = '60s';"
                  "SET default_transaction_isolation = 'read committed';"
                  "SET enable_seqscan = off; SET enable_bitmapscan = off; SET jit = off;"
                  "SET plan_cache_mode = force_generic_plan;"
                  "SET client_min_messages = warning;"
                  "SELECT set_config('synchronous_commit', 'on', false)"
                  "    WHERE current_setting('synchronous_commit') = 'off';";

bool pg_session_begin(Postgres *store)
{
    const int64_t time = store->store.is_serving ? CONNECT_TIME : FIRST_CONNECT_TIME;
    store->durable = 0; /* the new session may be with another server */
    return pg_link_connect(&store->link, time) && pg_link_run_script(&store->link, settings);
}

/* Ends the writer's previous session, which may still be waiting to append edits that must not come
 * after later ones. That session is found by the lock that it holds, not by its process id, because
 * a pooler releases the lock before it hands the process to another client. Taking the same lock
 * then waits until the process is gone. */
static bool end_last_session(Postgres *store)
{
    PgStatement statement = {
        .text = "SELECT pg_terminate_backend(pid), pg_advisory_xact_lock($1::bigint)"
                " FROM pg_locks JOIN pg_stat_activity USING (pid)"
                " WHERE locktype = 'advisory' AND objsubid = 1 AND granted"
                "    AND (classid::bigint << 32 | objid::bigint) = $1"
                "    AND application_name = current_setting('application_name')"
                "    AND pid <> pg_backend_pid()"};
    statement_number(&statement, (int64_t)store->session_key);
    bool ok = pg_link_run(&store->link, &statement, NULL, NULL);
    statement_free(&statement);
    return ok;
}

static bool take_locks(Postgres *store)
{
    store->session_key++;
    int64_t backend = 0;
    PgStatement statement = {
        .text = "SELECT pg_backend_pid()::bigint, pg_try_advisory_lock($2::bigint),"
                "    pg_advisory_lock_shared(" LOCK_CLASS ", $1::bigint::int)"};
    statement_number(&statement, store->shared->world);
    statement_number(&statement, (int64_t)store->session_key);
    bool ok = pg_link_run(&store->link, &statement, take_number, &backend);
    store->link.backend = (int)backend;
    statement_free(&statement);
    return ok;
}

bool pg_session_join(Postgres *store)
{
    char listen[48];
    snprintf(listen, sizeof listen, "LISTEN terraind_%" PRId64, store->shared->world);
    bool ok = take_locks(store) && pg_link_run_script(&store->link, listen);
    if (ok)
        store->shared->connected_at = clock_now();
    return ok;
}

Landmark pg_session_landmark(Postgres *store)
{
    PgShared *shared = store->shared;
    pthread_mutex_lock(&shared->lock);
    const Landmark landmark = shared->landmark;
    pthread_mutex_unlock(&shared->lock);
    return landmark;
}

PgStatement pg_session_statement(Postgres *store, const char *text)
{
    const PgShared *shared = store->shared;
    const Landmark landmark = store->is_pinned ? store->pinned : pg_session_landmark(store);
    PgStatement statement = {.text = text};
    statement_number(&statement, shared->world);
    statement_text(&statement, landmark.epoch);
    statement_number(&statement, shared->fingerprint);
    statement_number(&statement, (int64_t)landmark.revision);
    statement_number(&statement, (int64_t)landmark.checksum);
    return statement;
}

void pg_session_advance(Postgres *store, uint64_t revision, uint64_t checksum)
{
    PgShared *shared = store->shared;
    if (!store->is_writer || revision < shared->landmark.revision)
        return;
    pthread_mutex_lock(&shared->lock);
    shared->landmark.revision = revision;
    shared->landmark.checksum = checksum;
    pthread_mutex_unlock(&shared->lock);
    if (store->store.is_serving)
        folder_write_landmark(store->store.folder, &shared->landmark);
}

bool pg_session_start_new_epoch(Postgres *store)
{
    PgStatement statement = {
        .text = "UPDATE terraind.worlds SET epoch = DEFAULT WHERE id = $1 AND epoch = $2"};
    statement_number(&statement, store->shared->world);
    statement_text(&statement, store->shared->landmark.epoch);
    bool ok = pg_link_run(&store->link, &statement, NULL, NULL);
    statement_free(&statement);
    return ok;
}

/* TD001 and TD002 come from terraind.insist(). The other states mean that a schema, a table or a
 * function is gone. */
static bool means_another_history(const char *state)
{
    return state[0] && strstr("TD001 TD002 3F000 42P01 42883", state);
}

bool pg_session_failed(Postgres *store, Error *error)
{
    const PgLink *link = &store->link;
    if (!store->store.is_serving)
        return FAIL(error, ERROR_UNAVAILABLE, "PostgreSQL: %s", link->cause);
    if (means_another_history(link->state))
        return FAIL(error, ERROR_UNAVAILABLE, "the database has another history than this daemon");
    return FAIL(error, ERROR_UNAVAILABLE, "the database %s",
                link->state[0] ? "refused; the daemon's log says why" : "cannot be reached");
}

static void diverge(Postgres *store)
{
    if (!atomic_exchange(&store->shared->has_diverged, true)) {
        log_write(LOG_ERROR,
                  "the database no longer has this daemon's history, up to revision %" PRIu64
                  " (%s). Bring that back, or restart the daemon to go on with what is there",
                  store->shared->landmark.revision, store->link.cause);
    }
    /* Other daemons may not have seen the lost edits, and would reuse their revisions. */
    if (strcmp(store->link.state, "TD002") == 0)
        pg_session_start_new_epoch(store);
}

static void note_failure(Postgres *store)
{
    if (!store->link.connection)
        store->failed_at = clock_now();
    if (!means_another_history(store->link.state))
        log_write(LOG_ERROR, "PostgreSQL: %s", store->link.cause);
    else if (store->is_writer)
        diverge(store);
}

/* Calls that were queued behind one that timed out should not each wait as long again. The
 * revoker sets its own pace, and must catch up as soon as the database is back. */
static bool is_backing_off(const Postgres *store)
{
    return !store->is_revoker && store->failed_at > store->shared->connected_at &&
           clock_now() - store->failed_at < RETRY_TIME;
}

static bool reconnect(Postgres *store)
{
    /* A pinned store cannot reconnect, because a new connection would see another revision. */
    if (store->is_pinned)
        return false;
    bool ok = pg_session_begin(store) &&
              (!store->is_writer || (end_last_session(store) && pg_session_join(store)));
    if (!ok)
        pg_link_close(&store->link);
    else if (store->is_writer)
        log_write(LOG_INFO, "connected to PostgreSQL again");
    return ok;
}

bool pg_session_run(Postgres *store, PgStatement *statement, RowVisitor *visit, void *context,
                    Error *error)
{
    PgLink *link = &store->link;
    bool is_up = pg_link_is_up(link);
    bool tries = is_up || !is_backing_off(store);
    link->was_sent = false;
    bool ok = tries && (is_up || reconnect(store)) && pg_link_run(link, statement, visit, context);
    statement_free(statement);
    if (ok && store->is_writer)
        store->shared->has_diverged = false;
    if (ok)
        return true;
    pg_session_failed(store, error);
    if (tries && store->store.is_serving)
        note_failure(store);
    return false;
}

bool pg_session_run_once(Postgres *store, PgStatement *statement, RowVisitor *visit, void *context,
                         Error *error)
{
    const bool ok =
        pg_link_run(&store->link, statement, visit, context) || pg_session_failed(store, error);
    statement_free(statement);
    return ok;
}
