/* Declarations private to the SQLite backend. A Sqlite owns one connection and its prepared
 * statements, and one thread at a time uses it. */
#pragma once

#include <sqlite3.h>

#include "engine/store/backend.h"

typedef enum Statement {
    SQL_READ_BRICK,
    SQL_FIND_EDIT,
    SQL_SCAN_LOG,
    SQL_SCAN_TAG,
    SQL_READ_PRUNED,
    SQL_SCAN_UNDO,
    SQL_SCAN_ALL_UNDO,
    SQL_SCAN_INDEX,
    SQL_SCAN_BRICKS,
    SQL_ADD_EDIT,
    SQL_ADD_BRICK,
    SQL_ADD_UNDO,
    SQL_ADD_TOMBSTONE,
    SQL_DROP_BRICK,
    SQL_DROP_OLDER_BRICKS,
    SQL_DROP_TOMBSTONE,
    SQL_USE_MATERIAL,
    SQL_SET_HEAD,
    SQL_BEGIN,
    SQL_COMMIT,
    STATEMENT_COUNT
} Statement;

typedef struct Sqlite {
    Store base;
    sqlite3 *db;
    sqlite3_stmt *statements[STATEMENT_COUNT]; /* prepared at first use */
    bool in_doubt; /* recovery could still find a transaction that was reported as failed */
} Sqlite;

/* Opens a file that exists. The store borrows the folder. */
Sqlite *sql_open(const char *path, DataFolder *folder, int flags, Error *error);

/* Opens the folder's store to read, in a way that changes none of its files. */
Sqlite *sql_open_untouched(DataFolder *folder, Error *error);

/* Accepts NULL. */
void sql_close(Sqlite *store);

/* Sets `exists` to whether the folder has a store. Fails if that store is not safe to open. */
bool sql_find_store(const DataFolder *folder, bool *exists, Error *error);

/* Makes an empty store of format 1, with no definition, in the scratch file. */
bool sql_create_scratch(DataFolder *folder, Error *error);

/* Sets the error from the connection's last failure, and returns false. */
bool sql_failed(const Sqlite *store, Error *error);

bool sql_run(Sqlite *store, const char *script, Error *error);

/* Ends the connection's transaction, if it has one. */
void sql_roll_back(Sqlite *store);

/* Sets the store's `format`, and refuses a file that is not a world in a format that this build
 * knows. sql_read_head() starts with this. */
bool sql_read_format(Sqlite *store, Error *error);

bool sql_read_head(Sqlite *store, StoreHead *head, Error *error);

/* Checks the definition and stores it, as store_open() says. This may change the head's epoch. */
bool sql_adopt(Sqlite *store, const Definition *definition, StoreHead *head, Error *error);

/* Checks that sql_adopt() would accept the definition, and changes nothing. */
bool sql_check_definition(Sqlite *store, const Definition *definition, const StoreHead *head,
                          Error *error);

/* Raises the cutoffs in the scratch file to those of the folder's store, if it has one. */
bool sql_inherit_cutoffs(DataFolder *folder, Error *error);

/* migration.c, prune.c, revocations.c and rows.c implement these calls of StoreKind. */
bool sqlite_migrate(Store *base, Error *error);
bool sqlite_prune(Store *base, uint64_t until, uint64_t *pruned, Error *error);
bool sqlite_start_at(Store *base, uint64_t revision, Error *error);
bool sqlite_write_cutoffs(Store *base, Cutoff *cutoffs, size_t count, int step, Error *error);
bool sqlite_scan_cutoffs(Store *base, CutoffScan *scan, Error *error);
bool sqlite_write(Store *base, Transaction *transaction, Error *error);
bool sqlite_scan_index(Store *base, VersionVisitor *visit, void *context, Error *error);
bool sqlite_scan_bricks(Store *base, BrickVisitor *visit, void *context, Error *error);
bool sqlite_read_brick(Store *base, BrickVersion version, BrickVisitor *visit, void *context,
                       Error *error);
bool sqlite_find_edit(Store *base, Bytes id, LogVisitor *visit, void *context, Error *error);
bool sqlite_scan_log(Store *base, LogRange range, LogVisitor *visit, void *context, Error *error);
bool sqlite_read_pruned(Store *base, uint64_t *pruned, Error *error);
bool sqlite_scan_undo(Store *base, const UndoRange *ranges, size_t count, BrickVisitor *visit,
                      void *context, Error *error);
bool sqlite_scan_all_undo(Store *base, BrickVisitor *visit, void *context, Error *error);

#define SQL_NEW_EPOCH "UPDATE head SET epoch = lower(hex(randomblob(16)));"

/* The indexes of bricks and undo records are written at random, and mostly fit in this cache. A
 * checkpoint each 16 MB writes such a page once for many edits. */
#define SQL_WRITER_SETTINGS                                                                        \
    "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"                                        \
    "PRAGMA journal_size_limit = 67108864; PRAGMA secure_delete = OFF; PRAGMA cache_size = -8192;" \
    "PRAGMA wal_autocheckpoint = 4000;"
