/* What the files of the SQLite store share. */
#pragma once

#include <sqlite3.h>

#include "store/folder.h"
#include "store/store.h"

typedef enum Statement {
    SQL_READ_BRICK,
    SQL_FIND_EDIT,
    SQL_SCAN_LOG,
    SQL_SCAN_INDEX,
    SQL_ADD_EDIT,
    SQL_ADD_BRICK,
    SQL_DROP_BRICK,
    SQL_USE_MATERIAL,
    SQL_SET_HEAD,
    SQL_BEGIN,
    SQL_COMMIT,
    STATEMENT_COUNT
} Statement;

struct Store {
    sqlite3 *db;
    sqlite3_stmt *statements[STATEMENT_COUNT]; /* prepared at first use */
    DataFolder *folder;
    bool owns_folder;
    bool in_doubt; /* a commit that was reported as failed could yet be recovered */
};

/* Opens a file that exists. The store borrows the folder. */
Store *sql_open(const char *path, DataFolder *folder, int flags, Error *error);

/* Sets the error from the connection's last one, and is false. */
bool sql_failed(const Store *store, Error *error);

bool sql_run(Store *store, const char *script, Error *error);

/* Refuses a file that is not a world of a format that this build reads. */
bool sql_read_head(Store *store, StoreHead *head, Error *error);

/* See store_open(). It may change the head's epoch. */
bool sql_adopt(Store *store, const Definition *definition, StoreHead *head, Error *error);

#define SQL_NEW_EPOCH "UPDATE head SET epoch = lower(hex(randomblob(16)));"
