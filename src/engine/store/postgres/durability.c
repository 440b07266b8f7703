/* Establishes that a revision is as durable as the database promises, before any client hears of
 * it.
 *
 * With a synchronous standby, a transaction is written locally and then waits for the standby. If a
 * timeout, a cancel or a restart cuts that wait short, the edit can be read although a failover
 * would lose it. So reading an edit proves nothing. The proof is a COMMIT that ends normally,
 * either the edit's own or any later one, since the standby receives the log in order. The daemon
 * that gets such a proof announces it, which spares each of the others a transaction. */
#include "engine/store/postgres/postgres.h"

/* An announcement follows its COMMIT by one round trip, and perhaps by another daemon's sync. */
#define ANNOUNCEMENT_WAIT (100 * MILLISECOND)

bool durability_is_known(const Postgres *store, uint64_t revision)
{
    return revision <= MAX(store->durable, store->link.announced);
}

void durability_announce(Postgres *store, uint64_t revision)
{
    PgStatement statement = {.text =
                                 "SELECT pg_notify('terraind_' || $1::bigint, $2::bigint::text)"};
    statement_number(&statement, store->shared->world);
    statement_number(&statement, (int64_t)revision);
    /* If the notification fails, the other daemons prove durability for themselves. */
    pg_session_run(store, &statement, NULL, NULL, &(Error){0});
}

/* Writes a transaction that changes nothing. Every edit that it could see is then durable. */
static bool prove_head(Postgres *store, Error *error)
{
    int64_t head = 0;
    PgStatement statement = pg_session_statement(
        store, "UPDATE terraind.worlds SET epoch = epoch FROM " COMMIT_DURABLY
               " WHERE id = $1 AND " CHECK_HISTORY
               " RETURNING (SELECT revision FROM terraind.heads WHERE world = $1)");
    if (!pg_session_run(store, &statement, take_number, &head, error)) {
        return FAIL(error, ERROR_UNAVAILABLE,
                    "the database has not confirmed that its standby has the latest edits");
    }
    store->durable = (uint64_t)head;
    durability_announce(store, store->durable);
    return true;
}

bool durability_await(Postgres *store, uint64_t revision, Error *error)
{
    const int64_t deadline = clock_now() + ANNOUNCEMENT_WAIT;
    while (pg_link_is_up(&store->link) && !durability_is_known(store, revision) &&
           clock_now() < deadline)
        pg_link_pause(&store->link, deadline - clock_now());
    return durability_is_known(store, revision) || prove_head(store, error);
}

bool postgres_confirm_pinned(Store *base, Error *error)
{
    Postgres *store = (Postgres *)base;
    const PinnedHead *head = &store->head;
    if (head->has_standby && !durability_await(store, head->revision, error))
        return false;
    /* A new session may be with a promoted standby, which proves nothing about this head. */
    if (store->shared->connected_at != head->connected_at)
        return FAIL(error, ERROR_UNAVAILABLE, "the connection to the database was lost");
    pg_session_advance(store, head->revision, head->checksum);
    return true;
}
