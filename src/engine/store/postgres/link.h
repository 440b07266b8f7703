/* One connection to PostgreSQL, for one thread at a time. No call waits long for a database that
 * has gone silent. After a failure the link is down, until pg_link_connect(). */
#pragma once

#include "engine/store/postgres/dial.h"
#include "engine/store/postgres/statement.h"

enum {
    MAX_STATEMENTS = 32
};

typedef struct PgLink {
    const char *address; /* borrowed: the connection string, which is a secret */
    int64_t patience;    /* how long the server may be silent */
    PGconn *connection;  /* NULL while it is down */
    Dial *dial;          /* an attempt to connect that outlasted its call, or NULL */
    const char *prepared[MAX_STATEMENTS];
    bool skipped_standby; /* the statement in hand has committed without its standby */

    /* Notifications from other sessions. */
    int backend;        /* this session's process, of which a pooler tells libpq nothing true */
    bool is_notified;   /* the caller clears it */
    uint64_t announced; /* the greatest number that one has carried on this connection */

    /* Of the last failure. */
    char state[6];   /* its SQLSTATE; empty unless the server refused the statement */
    bool was_sent;   /* so with no state, it may have taken effect */
    char cause[400]; /* for the operator, not for clients; it has no password */
} PgLink;

/* Fails after that time, but leaves the attempt running for the next call. */
bool pg_link_connect(PgLink *link, int64_t time);
void pg_link_close(PgLink *link);

/* Closes it for good. */
void pg_link_free(PgLink *link);

/* Reads any notifications, without waiting. False if the link is down, or turns out to be. */
bool pg_link_is_up(PgLink *link);

/* Waits until something comes, or for that long. */
void pg_link_pause(PgLink *link, int64_t time);

/* `visit` may be NULL, and must not use the link. A refused statement leaves the link up.
 * Success means that its commit is as durable as the database promises. */
bool pg_link_run(PgLink *link, const PgStatement *statement, RowVisitor *visit, void *context);

/* Any number of statements, with no parameters. */
bool pg_link_run_script(PgLink *link, const char *script);
