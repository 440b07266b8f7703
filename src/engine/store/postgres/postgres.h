/* What the files of the PostgreSQL store share. */
#pragma once

#include <pthread.h>

#include "engine/store/backend.h"
#include "engine/store/postgres/link.h"

/* A daemon holds this advisory lock, shared, on the id of the world that it has open. */
#define LOCK_CLASS "1414681166"

/* Every statement of an open world has these five parameters first. */
#define INSIST "terraind.insist($1, $2, $3, $4, $5)"

/* Whether commits wait for a standby, as a number. */
#define HAS_STANDBY "(current_setting('synchronous_standby_names') <> '')::int::bigint"

/* For a FROM list. The server's default may be turned off while a session lasts. */
#define COMMIT_DURABLY                                                                             \
    "set_config('synchronous_commit',"                                                             \
    "    coalesce(nullif(current_setting('synchronous_commit'), 'off'), 'on'), true)"

#define MATERIALS_USED "array_to_string(materials_used, ',')"

/* What the connections of one daemon share. The writer owns it, and alone changes it. */
typedef struct PgShared {
    const char *name; /* borrowed */
    int64_t world, fingerprint;
    int64_t daemon; /* at random, to tell its claims from others' */

    pthread_mutex_t lock;
    Landmark landmark; /* the latest edit that it knows of */

    atomic_bool has_diverged;
    _Atomic int64_t connected_at;
} PgShared;

typedef struct Postgres {
    Store store;
    PgLink link;
    PgShared *shared;
    bool is_writer;
    bool is_pinned;
    Landmark pinned;   /* as it was then: a later one is not in the pinned revision */
    int64_t failed_at; /* to connect; for a moment, calls then fail at once */

    /* The writer's. */
    uint64_t session_key; /* of the advisory lock that marks its last session; starts at random */
    uint64_t durable;     /* the latest revision that its session has proved durable */

    Buffer brick; /* the one being visited */
} Postgres;

extern const StoreKind postgres_kind;

/* session.c */

/* A connection with our settings, to any world. */
bool pg_session_begin(Postgres *store);

/* Makes the writer's session one of the world's daemons. */
bool pg_session_join(Postgres *store);

Landmark pg_session_landmark(Postgres *store);

/* With the parameters of INSIST. */
PgStatement pg_session_statement(Postgres *store, const char *text);

/* Connects again if need be. It frees the query. */
bool pg_session_run(Postgres *store, PgStatement *statement, RowVisitor *visit, void *context,
                    Error *error);

/* Sets the error from the link's last failure, and is false. */
bool pg_session_failed(Postgres *store, Error *error);

/* The writer has learnt of this edit. */
void pg_session_advance(Postgres *store, uint64_t revision, uint64_t checksum);

/* Tells every daemon and client that the history they know may be gone. */
bool pg_session_start_new_epoch(Postgres *store);

/* durability.c: for the writer, where HAS_STANDBY. */

bool durability_is_known(const Postgres *store, uint64_t revision);

/* Returns once all that the database had when it showed this revision is known to be durable. */
bool durability_await(Postgres *store, uint64_t revision, Error *error);

/* Tells the world's other daemons that a revision is durable. */
void durability_announce(Postgres *store, uint64_t revision);

/* enter.c */

/* Finds the world, or makes it, and sets the membership. With no name it makes one to be staged. */
bool pg_world_enter(Postgres *store, const char *name, Error *error);

/* See store_inspect(). */
bool pg_world_inspect(Postgres *store, const char *name, StoredWorld *stored, Error *error);

/* rows.c and append.c: see StoreKind. */

uint64_t postgres_checksum(const LogEntry *entry);
bool postgres_pin(Store *base, StoreHead *head, Error *error);
void postgres_unpin(Store *base);
bool postgres_write(Store *base, Transaction *transaction, Error *error);
bool postgres_scan_index(Store *base, VersionVisitor *visit, void *context, Error *error);
bool postgres_scan_bricks(Store *base, BrickVisitor *visit, void *context, Error *error);
bool postgres_read_brick(Store *base, BrickVersion version, BrickVisitor *visit, void *context,
                         Error *error);
bool postgres_find_edit(Store *base, Bytes id, LogVisitor *visit, void *context, Error *error);
bool postgres_scan_log(Store *base, uint64_t after, LogVisitor *visit, void *context, Error *error);
