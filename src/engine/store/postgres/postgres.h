/* Declarations private to the PostgreSQL backend. A daemon has one writer, one revoker and any
 * number of readers. Each is a Postgres, with its own connection, which one thread at a time uses.
 */
#pragma once

#include <pthread.h>

#include "engine/store/backend.h"
#include "engine/store/postgres/link.h"

/* A daemon holds this advisory lock, shared, on the id of the world that it has open. */
#define LOCK_CLASS "1414681166"

/* Fails a statement unless the database still has the world and the history that this daemon knows.
 * Every statement on an open world has these five parameters first. */
#define CHECK_HISTORY "terraind.insist($1, $2, $3, $4, $5)"

/* An expression that is 1 if transactions wait for a standby, and 0 otherwise. */
#define HAS_STANDBY "(current_setting('synchronous_standby_names') <> '')::int::bigint"

/* A FROM item that turns synchronous_commit on for one transaction. It is needed because the
 * server's default may be turned off while a session lasts. */
#define COMMIT_DURABLY                                                                             \
    "set_config('synchronous_commit',"                                                             \
    "    coalesce(nullif(current_setting('synchronous_commit'), 'off'), 'on'), true)"

/* The time limit for statements that take as long as the world is large. */
#define BULK_TIMEOUT (600 * SECOND)

#define MATERIALS_USED "array_to_string(materials_used, ',')"

/* What the connections of one daemon share. The writer owns it, and alone changes it. */
typedef struct PgShared {
    const char *name; /* borrowed */
    int64_t world, fingerprint;
    int64_t daemon; /* a random id, which tells this daemon's claims from others' */

    pthread_mutex_t lock;
    Landmark landmark; /* the latest edit that this daemon knows of */

    atomic_bool has_diverged;
    _Atomic int64_t connected_at;
} PgShared;

/* The head as a pin saw it. */
typedef struct PinnedHead {
    uint64_t revision, checksum;
    bool has_standby;
    int64_t connected_at; /* tells which session saw it */
} PinnedHead;

typedef struct Postgres {
    Store store;
    PgLink link;
    PgShared *shared;
    bool is_writer;
    bool is_revoker;
    bool is_pinned;
    Landmark pinned;   /* the landmark at the time of head_read; a later one is not visible */
    int64_t failed_at; /* when the connection last failed; for a moment, calls then fail at once */

    /* Only the writer uses these. */
    bool is_following; /* it has begun to publish the log's revisions */
    PinnedHead head;
    uint64_t session_key; /* the advisory lock that marks its last session; starts at random */
    uint64_t durable;     /* the latest revision that its session has proved durable */

    Buffer brick; /* the bytes of the brick that is being visited */
} Postgres;

extern const StoreKind postgres_kind;

/* session.c */

/* Connects and applies the daemon's session settings, without choosing a world. */
bool pg_session_begin(Postgres *store);

/* Takes the world's shared lock for the writer's session, and listens for notifications. */
bool pg_session_join(Postgres *store);

Landmark pg_session_landmark(Postgres *store);

/* Starts a statement whose first five parameters are those of CHECK_HISTORY. */
PgStatement pg_session_statement(Postgres *store, const char *text);

/* Runs a statement and frees it. It reconnects first if the link is down. */
bool pg_session_run(Postgres *store, PgStatement *statement, RowVisitor *visit, void *context,
                    Error *error);

/* Runs a statement and frees it, but does not reconnect. It is for opening and replacing worlds. */
bool pg_session_run_once(Postgres *store, PgStatement *statement, RowVisitor *visit, void *context,
                         Error *error);

/* Sets the error from the link's last failure, and returns false. */
bool pg_session_failed(Postgres *store, Error *error);

/* Moves the landmark forward to an edit that the writer has seen. It does nothing for a reader. */
void pg_session_advance(Postgres *store, uint64_t revision, uint64_t checksum);

/* Tells every daemon and client that the history they know may be gone. */
bool pg_session_start_new_epoch(Postgres *store);

/* durability.c: only the writer calls these, and only if HAS_STANDBY is 1. */

bool durability_is_known(const Postgres *store, uint64_t revision);

/* Waits until a revision that the database has shown, and all before it, are known to be
 * durable. */
bool durability_await(Postgres *store, uint64_t revision, Error *error);

/* Tells the world's other daemons that a revision is durable. */
void durability_announce(Postgres *store, uint64_t revision);

/* world.c */

/* Finds or makes the world, and fills in PgShared. A NULL name makes a world to be staged. */
bool pg_world_open(Postgres *store, const char *name, Error *error);

/* Does the work of store_inspect() on a connected store. */
bool pg_world_inspect(Postgres *store, const char *name, StoredWorld *stored, Error *error);

/* migration.c */

/* Refuses a schema that a later release has made. */
bool pg_check_schema_format(Postgres *store, Error *error);

/* Sets the store's `format` to the world's, and refuses one that this build does not know. */
bool pg_read_world_format(Postgres *store, int64_t world, Error *error);

/* revocations.c */

/* Raises a staged world's cutoffs to those of the world whose name it is about to take. */
bool pg_inherit_cutoffs(Postgres *staged, Error *error);

/* append.c, durability.c, migration.c, prune.c, revocations.c and rows.c implement StoreKind. */

bool postgres_confirm_pinned(Store *base, Error *error);
bool postgres_prune(Store *base, uint64_t until, uint64_t *pruned, Error *error);
bool postgres_start_at(Store *base, uint64_t revision, Error *error);
bool postgres_migrate(Store *base, Error *error);
bool postgres_write_cutoffs(Store *base, Cutoff *cutoffs, size_t count, int step, Error *error);
bool postgres_scan_cutoffs(Store *base, CutoffScan *scan, Error *error);
uint64_t postgres_checksum(const LogEntry *entry);
bool postgres_pin(Store *base, StoreHead *head, Error *error);
void postgres_unpin(Store *base);
bool postgres_write(Store *base, Transaction *transaction, Error *error);
bool postgres_scan_index(Store *base, VersionVisitor *visit, void *context, Error *error);
bool postgres_scan_bricks(Store *base, BrickVisitor *visit, void *context, Error *error);
bool postgres_read_brick(Store *base, BrickVersion version, BrickVisitor *visit, void *context,
                         Error *error);
bool postgres_find_edit(Store *base, Bytes id, LogVisitor *visit, void *context, Error *error);
bool postgres_scan_log(Store *base, LogRange range, LogVisitor *visit, void *context, Error *error);
bool postgres_read_pruned(Store *base, uint64_t *pruned, Error *error);
bool postgres_scan_undo(Store *base, const UndoRange *ranges, size_t count, BrickVisitor *visit,
                        void *context, Error *error);
bool postgres_scan_all_undo(Store *base, BrickVisitor *visit, void *context, Error *error);
