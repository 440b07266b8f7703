/* Makes a SQLite store in the folder's scratch file, as a backup or as a staged world. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "engine/store/sqlite/sqlite.h"

static bool copy_to_scratch(Sqlite *from, Error *error)
{
    const char *scratch = from->base.folder->scratch;
    int fd = open(scratch, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (fd < 0)
        return file_failed(error, "make", scratch);
    close(fd);
    sqlite3_stmt *copy = NULL;
    sqlite3_prepare_v2(from->db, "VACUUM INTO ?", -1, &copy, NULL);
    sqlite3_bind_text(copy, 1, scratch, -1, SQLITE_STATIC);
    bool ok = (copy && sqlite3_step(copy) == SQLITE_DONE) || sql_failed(from, error);
    sqlite3_finalize(copy);
    return ok;
}

bool sqlite_scratch_revision(DataFolder *folder, uint64_t *revision, Error *error)
{
    StoreHead head = {0};
    Sqlite *copy = sql_open(folder->scratch, folder, SQLITE_OPEN_READONLY, error);
    bool ok = copy && sql_read_head(copy, &head, error);
    sql_close(copy);
    *revision = head.revision;
    return ok;
}

static Store *open_staged(DataFolder *folder, const Definition *definition, Error *error)
{
    StoreHead head;
    Sqlite *store = sql_open(folder->scratch, folder, SQLITE_OPEN_READWRITE, error);
    /* The file is synced once, when it is installed. */
    if (store && sql_run(store, "PRAGMA synchronous = OFF", error) &&
        sql_read_head(store, &head, error) && sql_adopt(store, definition, &head, error) &&
        store_migrate(&store->base, error) && sql_run(store, SQL_NEW_EPOCH, error))
        return &store->base;
    sql_close(store);
    return NULL;
}

Store *sqlite_stage(DataFolder *folder, const Definition *definition, Error *error)
{
    return sql_create_scratch(folder, error) ? open_staged(folder, definition, error) : NULL;
}

Store *sqlite_stage_backup(DataFolder *folder, const char *backup, const Definition *definition,
                           Error *error)
{
    char *path = realpath(backup, NULL);
    if (!path) {
        file_failed(error, "read", backup);
        return NULL;
    }
    Sqlite *original = sql_open(path, folder, SQLITE_OPEN_READONLY, error);
    bool ok = original && sql_read_head(original, &(StoreHead){0}, error) &&
              copy_to_scratch(original, error);
    sql_close(original);
    free(path);
    return ok ? open_staged(folder, definition, error) : NULL;
}

bool sqlite_install(DataFolder *folder, Error *error)
{
    uint64_t revision;
    if (!sql_inherit_cutoffs(folder, error) || !sqlite_scratch_revision(folder, &revision, error) ||
        !folder_set_store_aside(folder, error) ||
        !file_install(folder->scratch, folder->store, error))
        return false;
    folder_note_acknowledged(folder, revision);
    fsync(folder->lock);
    folder_forget_landmark(folder);
    return true;
}
