/* Declarations private to the SQLite backend. A Sqlite owns one connection and its prepared
 * statements, and one thread at a time uses it. */
#pragma once

#include <sqlite3.h>

#include "engine/store/backend.h"

typedef enum Statement {
    SQL_READ_BRICK,
    SQL_FIND_EDIT,
    SQL_SCAN_LOG,
    SQL_SCAN_INDEX,
    SQL_SCAN_BRICKS,
    SQL_ADD_EDIT,
    SQL_ADD_BRICK,
    SQL_DROP_BRICK,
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

/* Accepts NULL. */
void sql_close(Sqlite *store);

/* Sets `exists` to whether the folder has a store. Fails if that store is not safe to open. */
bool sql_find_store(const DataFolder *folder, bool *exists, Error *error);

/* Makes an empty store, with no definition, in the scratch file. */
bool sql_create_scratch(DataFolder *folder, Error *error);

/* Sets the error from the connection's last failure, and returns false. */
bool sql_failed(const Sqlite *store, Error *error);

bool sql_run(Sqlite *store, const char *script, Error *error);

/* Reads the head, and refuses a file that is not a world in a format that this build reads. */
bool sql_read_head(Sqlite *store, StoreHead *head, Error *error);

/* Checks the definition and stores it, as store_open() says. This may change the head's epoch. */
bool sql_adopt(Sqlite *store, const Definition *definition, StoreHead *head, Error *error);

/* Checks that sql_adopt() would accept the definition, and changes nothing. */
bool sql_check_definition(Sqlite *store, const Definition *definition, const StoreHead *head,
                          Error *error);

/* rows.c implements these calls of StoreKind. */
bool sqlite_write(Store *base, Transaction *transaction, Error *error);
bool sqlite_scan_index(Store *base, VersionVisitor *visit, void *context, Error *error);
bool sqlite_scan_bricks(Store *base, BrickVisitor *visit, void *context, Error *error);
bool sqlite_read_brick(Store *base, BrickVersion version, BrickVisitor *visit, void *context,
                       Error *error);
bool sqlite_find_edit(Store *base, Bytes id, LogVisitor *visit, void *context, Error *error);
bool sqlite_scan_log(Store *base, uint64_t after, LogVisitor *visit, void *context, Error *error);

#define SQL_NEW_EPOCH "UPDATE head SET epoch = lower(hex(randomblob(16)));"
