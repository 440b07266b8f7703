/* Transfers whole worlds: backups, restores, and copies between SQLite and PostgreSQL. */
#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"
#include "engine/store/backend.h"

static bool copy_to_scratch(Store *from, atomic_bool *cancelled, CopyReport *report, Error *error)
{
    Store *staged = sqlite_stage(from->folder, from->definition, error);
    bool ok = staged && store_copy(from, staged, cancelled, report, error);
    store_close(staged);
    return ok;
}

bool store_back_up(Store *store, atomic_bool *cancelled, Backup *backup, Error *error)
{
    DataFolder *folder = store->folder;
    uint64_t revision = 0;
    bool ok = copy_to_scratch(store, cancelled, &(CopyReport){0}, error) &&
              sqlite_scratch_revision(folder, &revision, error);
    int fd = ok ? open(folder->scratch, O_RDONLY | O_CLOEXEC) : -1;
    ok = ok && (fd >= 0 || file_failed(error, "read", folder->scratch));
    folder_clear_scratch(folder);
    if (ok)
        *backup = (Backup){fd, (uint64_t)lseek(fd, 0, SEEK_END), revision};
    return ok;
}

static bool upload(Store *from, const StoreSettings *settings, CopyReport *report, Error *error)
{
    Store *staged = postgres_stage(from->folder, settings, error);
    bool ok =
        staged && store_copy(from, staged, NULL, report, error) && postgres_install(staged, error);
    store_close(staged);
    return ok;
}

bool store_restore(const StoreSettings *settings, const char *backup, StoreCheck *check,
                   Error *error)
{
    DataFolder *folder = folder_open(settings->folder, error);
    if (!folder)
        return false;
    Store *staged = sqlite_stage_backup(folder, backup, settings->definition, error);
    bool ok = staged && check(staged, error) &&
              (!settings->postgres || upload(staged, settings, &(CopyReport){0}, error));
    store_close(staged);
    ok = ok && (settings->postgres || sqlite_install(folder, error));
    if (!ok)
        error_prefix(error, "cannot restore %s: ", backup);
    folder_clear_scratch(folder);
    folder_close(folder);
    return ok;
}

/* An empty source most likely means a wrong direction or name, and would replace the real world. */
static bool check_has_edits(Store *store, Error *error)
{
    uint64_t revision;
    if (!store_read_revision(store, &revision, error))
        return false;
    return revision > 0 || FAIL(error, ERROR_CONFLICT, "the world in %s has no edits",
                                store_is_shared(store) ? "PostgreSQL" : store->folder->path);
}

bool store_move(const StoreSettings *settings, bool to_postgres, CopyReport *report, Error *error)
{
    DataFolder *folder = folder_open(settings->folder, error);
    if (!folder)
        return false;
    Store *from = to_postgres ? sqlite_open(folder, settings->definition, error)
                              : postgres_open(folder, settings, error);
    bool ok = from && check_has_edits(from, error) &&
              (to_postgres || postgres_exclude_others(from, error)) && store_migrate(from, error);
    if (to_postgres)
        ok = ok && upload(from, settings, report, error);
    else
        ok = ok && copy_to_scratch(from, NULL, report, error) && sqlite_install(folder, error);
    if (!ok)
        error_prefix(error, "cannot copy the world: ");
    store_close(from);
    folder_clear_scratch(folder);
    folder_close(folder);
    return ok;
}
