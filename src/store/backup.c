/* Backups of a SQLite store. A backup is a store, whole in one file. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "store/sqlite.h"

enum {
    STEPS_A_CHECK = 10000
};

static int is_cancelled(void *cancelled)
{
    return atomic_load((atomic_bool *)cancelled);
}

/* Returns the copy, open, or -1. */
static int copy_to_scratch(Store *from, Error *error)
{
    const char *scratch = from->folder->scratch;
    int fd = open(scratch, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (fd < 0) {
        file_failed(error, "make", scratch);
        return -1;
    }
    sqlite3_stmt *copy = NULL;
    sqlite3_prepare_v2(from->db, "VACUUM INTO ?", -1, &copy, NULL);
    sqlite3_bind_text(copy, 1, scratch, -1, SQLITE_STATIC);
    if (!copy || sqlite3_step(copy) != SQLITE_DONE) {
        sql_failed(from, error);
        close(fd);
        fd = -1;
    }
    sqlite3_finalize(copy);
    return fd;
}

bool store_back_up(Store *store, atomic_bool *cancelled, Backup *backup, Error *error)
{
    DataFolder *folder = store->folder;
    sqlite3_progress_handler(store->db, STEPS_A_CHECK, is_cancelled, cancelled);
    int fd = copy_to_scratch(store, error);
    sqlite3_progress_handler(store->db, 0, NULL, NULL);

    StoreHead head;
    Store *copy = fd < 0 ? NULL : sql_open(folder->scratch, folder, SQLITE_OPEN_READONLY, error);
    bool ok = copy && sql_read_head(copy, &head, error);
    store_close(copy);
    folder_clear_scratch(folder);
    if (ok)
        *backup = (Backup){fd, (uint64_t)lseek(fd, 0, SEEK_END), head.revision};
    else if (fd >= 0)
        close(fd);
    return ok;
}

static bool stage(DataFolder *folder, const char *backup, Error *error)
{
    char *path = realpath(backup, NULL);
    if (!path)
        return file_failed(error, "read", backup);
    StoreHead head;
    Store *original = sql_open(path, folder, SQLITE_OPEN_READONLY, error);
    int fd =
        original && sql_read_head(original, &head, error) ? copy_to_scratch(original, error) : -1;
    store_close(original);
    free(path);
    return fd >= 0 && close(fd) == 0;
}

static bool check_staged(DataFolder *folder, const Definition *definition, StoreCheck *check,
                         Error *error)
{
    StoreHead head;
    Store *store = sql_open(folder->scratch, folder, SQLITE_OPEN_READWRITE, error);
    bool ok = store && sql_read_head(store, &head, error) &&
              sql_adopt(store, definition, &head, error) && check(store, &head, error) &&
              sql_run(store, SQL_NEW_EPOCH, error);
    store_close(store);
    return ok;
}

bool store_restore(const char *path, const char *backup, const Definition *definition,
                   StoreCheck *check, Error *error)
{
    DataFolder *folder = folder_open(path, error);
    if (!folder)
        return false;
    bool ok = stage(folder, backup, error) && check_staged(folder, definition, check, error) &&
              folder_set_store_aside(folder, error) &&
              file_install(folder->scratch, folder->store, error);
    if (ok) {
        folder_witness(folder, 0);
        fsync(folder->lock);
    } else {
        error_prefix(error, "cannot restore %s: ", backup);
    }
    folder_clear_scratch(folder);
    folder_close(folder);
    return ok;
}
