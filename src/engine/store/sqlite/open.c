/* Makes and opens SQLite stores, and checks their format. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "engine/store/sqlite/sqlite.h"

#define APPLICATION_ID 1414681166 /* "TRRN" */

enum {
    BUSY_TIMEOUT_MS = 5000
};

/* This is format 1, and never changes. migration.c adds the rest. */
// clang-format off
static const char schema[] =
    "PRAGMA journal_mode = OFF;"
    "PRAGMA synchronous = OFF;" /* the file is synced once, when it is installed */
    "PRAGMA application_id = " NUMBER(APPLICATION_ID) ";"
    "PRAGMA user_version = 1;"
    "CREATE TABLE head (epoch TEXT NOT NULL, revision INTEGER NOT NULL,"
    "    index_digest INTEGER NOT NULL, fence INTEGER NOT NULL);"
    "CREATE TABLE definition (position INTEGER PRIMARY KEY, key TEXT NOT NULL,"
    "    label TEXT NOT NULL, value TEXT NOT NULL);"
    "CREATE TABLE materials (id INTEGER PRIMARY KEY, name TEXT NOT NULL, used INTEGER NOT NULL);"
    "CREATE TABLE edits (revision INTEGER PRIMARY KEY, time INTEGER NOT NULL, id TEXT, tag TEXT,"
    "    brushes BLOB NOT NULL, volumes BLOB NOT NULL, written BLOB NOT NULL,"
    "    checksum INTEGER NOT NULL);"
    "CREATE UNIQUE INDEX edits_by_id ON edits (id) WHERE id IS NOT NULL;"
    "CREATE TABLE bricks (lod INTEGER NOT NULL, x INTEGER NOT NULL, y INTEGER NOT NULL,"
    "    z INTEGER NOT NULL, revision INTEGER NOT NULL, data BLOB NOT NULL);"
    "CREATE UNIQUE INDEX brick_index ON bricks (lod, x, y, z, revision);"
    "INSERT INTO head VALUES ('', 0, 0, 0);";
// clang-format on

bool sql_failed(const Sqlite *store, Error *error)
{
    int code = sqlite3_errcode(store->db);
    int system = sqlite3_system_errno(store->db);
    bool damaged = code == SQLITE_CORRUPT || code == SQLITE_NOTADB || code == SQLITE_ERROR;
    bool explains = system != 0 && (code == SQLITE_IOERR || code == SQLITE_CANTOPEN);
    return FAIL(error, damaged ? ERROR_INTERNAL : ERROR_UNAVAILABLE, "the store %s: %s%s%s",
                damaged ? "is damaged" : "failed", sqlite3_errmsg(store->db), explains ? ": " : "",
                explains ? strerror(system) : "");
}

bool sql_run(Sqlite *store, const char *script, Error *error)
{
    return sqlite3_exec(store->db, script, NULL, NULL, NULL) == SQLITE_OK ||
           sql_failed(store, error);
}

void sql_roll_back(Sqlite *store)
{
    if (!sqlite3_get_autocommit(store->db))
        sql_run(store, "ROLLBACK", &(Error){0});
}

void sql_close(Sqlite *store)
{
    if (!store)
        return;
    for (int i = 0; i < STATEMENT_COUNT; i++)
        sqlite3_finalize(store->statements[i]);
    sqlite3_close(store->db);
    free(store);
}

static void sqlite_close(Store *base)
{
    sql_close((Sqlite *)base);
}

static Sqlite *open_beside(const Store *writer, int flags, Error *error)
{
    Sqlite *store = sql_open(writer->folder->store, writer->folder, flags, error);
    if (store)
        store->base.definition = writer->definition;
    return store;
}

static Store *sqlite_open_reader(Store *writer, Error *error)
{
    return (Store *)open_beside(writer, SQLITE_OPEN_READONLY, error);
}

static Store *sqlite_open_writable(Store *writer, Error *error)
{
    Sqlite *store = open_beside(writer, SQLITE_OPEN_READWRITE, error);
    if (store && sql_run(store, SQL_WRITER_SETTINGS, error))
        return &store->base;
    sql_close(store);
    return NULL;
}

static bool sqlite_pin(Store *base, StoreHead *head, Error *error)
{
    Sqlite *store = (Sqlite *)base;
    if (sql_run(store, "BEGIN", error) && sql_read_head(store, head, error))
        return true;
    sql_roll_back(store);
    return false;
}

static void sqlite_unpin(Store *base)
{
    sql_roll_back((Sqlite *)base);
}

static const StoreKind sqlite_kind = {
    .open_reader = sqlite_open_reader,
    .open_revoker = sqlite_open_writable,
    .open_pruner = sqlite_open_writable,
    .close = sqlite_close,
    .pin = sqlite_pin,
    .unpin = sqlite_unpin,
    .write = sqlite_write,
    .scan_index = sqlite_scan_index,
    .scan_bricks = sqlite_scan_bricks,
    .read_brick = sqlite_read_brick,
    .find_edit = sqlite_find_edit,
    .scan_log = sqlite_scan_log,
    .read_pruned = sqlite_read_pruned,
    .scan_undo = sqlite_scan_undo,
    .scan_all_undo = sqlite_scan_all_undo,
    .scan_cutoffs = sqlite_scan_cutoffs,
    .write_cutoffs = sqlite_write_cutoffs,
    .prune = sqlite_prune,
    .start_at = sqlite_start_at,
    .migrate = sqlite_migrate,
};

Sqlite *sql_open(const char *path, DataFolder *folder, int flags, Error *error)
{
    Sqlite *store = calloc(1, sizeof *store);
    if (!store) {
        error_no_memory(error);
        return NULL;
    }
    store->base = (Store){&sqlite_kind, .folder = folder};
    if (sqlite3_open_v2(path, &store->db, flags | SQLITE_OPEN_NOMUTEX, NULL) != SQLITE_OK) {
        sql_failed(store, error);
        sql_close(store);
        return NULL;
    }
    sqlite3_busy_timeout(store->db, BUSY_TIMEOUT_MS);
    return store;
}

/* The caller finalizes the statement, also when there is no first row. */
static bool first_row(Sqlite *store, const char *query, sqlite3_stmt **row, Error *error)
{
    if (sqlite3_prepare_v2(store->db, query, -1, row, NULL) != SQLITE_OK)
        return sql_failed(store, error);
    int status = sqlite3_step(*row);
    if (status == SQLITE_DONE)
        return FAIL(error, ERROR_INTERNAL, "the store is damaged: it has no head");
    return status == SQLITE_ROW || sql_failed(store, error);
}

bool sql_read_format(Sqlite *store, Error *error)
{
    sqlite3_stmt *row = NULL;
    bool ok =
        first_row(store, "SELECT * FROM pragma_application_id, pragma_user_version", &row, error);
    if (ok && sqlite3_column_int(row, 0) != APPLICATION_ID)
        ok = FAIL(error, ERROR_INTERNAL, "the store is damaged, or is not a terraind world");
    if (ok)
        store->base.format = sqlite3_column_int(row, 1);
    ok = ok && store_check_format("store", store->base.format, error);
    sqlite3_finalize(row);
    return ok;
}

#define READ_HEAD(pruned)                                                                          \
    "SELECT epoch, revision, index_digest, coalesce((SELECT max(revision) FROM edits), " pruned    \
    "),"                                                                                           \
    "    (SELECT group_concat(id) FROM materials WHERE used), " pruned " FROM head"

bool sql_read_head(Sqlite *store, StoreHead *head, Error *error)
{
    sqlite3_stmt *row = NULL;
    bool ok = sql_read_format(store, error) &&
              first_row(store, store->base.format == 1 ? READ_HEAD("0") : READ_HEAD("pruned"), &row,
                        error);
    if (ok) {
        const unsigned char *epoch = sqlite3_column_text(row, 0);
        *head = (StoreHead){.has_digest = true};
        materials_read_used((const char *)sqlite3_column_text(row, 4), head->material_used);
        snprintf(head->epoch, sizeof head->epoch, "%s", epoch ? (const char *)epoch : "");
        head->revision = (uint64_t)sqlite3_column_int64(row, 1);
        head->index_digest = (uint64_t)sqlite3_column_int64(row, 2);
        head->pruned = (uint64_t)sqlite3_column_int64(row, 5);
        ok = sqlite3_column_int64(row, 1) == sqlite3_column_int64(row, 3) ||
             FAIL(error, ERROR_INTERNAL,
                  "the store is damaged: its log does not end at its revision");
    }
    sqlite3_finalize(row);
    return ok;
}

bool sql_create_scratch(DataFolder *folder, Error *error)
{
    int fd = open(folder->scratch, O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (fd < 0)
        return file_failed(error, "make", folder->scratch);
    close(fd);
    Sqlite *store = sql_open(folder->scratch, folder, SQLITE_OPEN_READWRITE, error);
    bool ok = store && sql_run(store, schema, error);
    sql_close(store);
    return ok;
}

/* The store is built under another name and then renamed, so a crash never leaves half of one. */
static bool create_store(DataFolder *folder, Error *error)
{
    return folder_check_acknowledged(folder, folder_last_acknowledged(folder), 0, error) &&
           sql_create_scratch(folder, error) && folder_set_store_aside(folder, error) &&
           file_install(folder->scratch, folder->store, error);
}

static bool prepare_writer(Sqlite *store, const Definition *definition, StoreHead *head,
                           Error *error)
{
    const DataFolder *folder = store->base.folder;
    return sql_read_head(store, head, error) &&
           folder_check_acknowledged(folder, folder_last_acknowledged(folder), head->revision,
                                     error) &&
           sql_run(store, SQL_WRITER_SETTINGS, error) && sql_adopt(store, definition, head, error);
}

bool sql_find_store(const DataFolder *folder, bool *exists, Error *error)
{
    struct stat status;
    *exists = stat(folder->store, &status) == 0;
    if (!*exists)
        return errno == ENOENT || file_failed(error, "read", folder->store);
    /* Given an empty file, SQLite would delete the log beside it, which may hold every edit. */
    return status.st_size > 0 ||
           FAIL(error, ERROR_INTERNAL, "the store is damaged: %s is empty", folder->store);
}

Store *sqlite_open(DataFolder *folder, const Definition *definition, Error *error)
{
    bool exists;
    Sqlite *store =
        sql_find_store(folder, &exists, error) && (exists || create_store(folder, error))
            ? sql_open(folder->store, folder, SQLITE_OPEN_READWRITE, error)
            : NULL;
    if (store)
        store->base.definition = definition;
    if (!store || prepare_writer(store, definition, &(StoreHead){0}, error))
        return (Store *)store;
    error_prefix(error, "cannot open the world in %s: ", folder->path);
    sql_close(store);
    return NULL;
}
