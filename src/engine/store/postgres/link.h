/* A link is one connection to PostgreSQL, with a timeout on every call. A Postgres store owns it,
 * and one thread at a time uses it. After a failure the link is down until pg_link_connect(). */
#pragma once

#include "engine/store/postgres/dial.h"
#include "engine/store/postgres/statement.h"

enum {
    MAX_STATEMENTS = 48
};

typedef struct PgLink {
    const char *address; /* borrowed: the connection string, which is a secret */
    int64_t timeout;     /* how long the server may be silent */
    PGconn *connection;  /* NULL while it is down */
    Dial *dial;          /* an attempt to connect that outlasted its call, or NULL */
    const char *prepared[MAX_STATEMENTS];
    bool skipped_standby; /* the current statement succeeded without waiting for the standby */

    /* Notifications from other sessions. */
    int backend;        /* this session's process id; behind a pooler, libpq reports a false one */
    bool is_notified;   /* a notification has come; the caller clears this */
    uint64_t announced; /* the greatest revision that a notification has carried */

    /* These describe the last failure. */
    char state[6];   /* the SQLSTATE; empty unless the server refused the statement */
    bool was_sent;   /* if `state` is empty, a statement that was sent may have taken effect */
    char cause[400]; /* for the operator, not for clients; the password is masked */
} PgLink;

/* Connects, or fails after `time` and leaves the attempt running for the next call. */
bool pg_link_connect(PgLink *link, int64_t time);
void pg_link_close(PgLink *link);

/* Closes the link, and abandons any attempt to connect. */
void pg_link_free(PgLink *link);

/* Reads any notifications without waiting. Returns false if the link is down. */
bool pg_link_is_up(PgLink *link);

/* Waits at most `time` for the server to send something. */
void pg_link_pause(PgLink *link, int64_t time);

/* Runs a statement. Success means that its transaction is as durable as the database promises. A
 * refused statement leaves the link up. `visit` may be NULL, and must not use the link. */
bool pg_link_run(PgLink *link, const PgStatement *statement, RowVisitor *visit, void *context);

/* Runs any number of statements that have no parameters. */
bool pg_link_run_script(PgLink *link, const char *script);
