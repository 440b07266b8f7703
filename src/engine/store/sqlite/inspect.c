/* Looks at a SQLite store without changing any file, for `terraind --check`. */
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "engine/store/sqlite/sqlite.h"

static bool has_sibling(const DataFolder *folder, const char *suffix)
{
    char path[PATH_MAX + 16];
    snprintf(path, sizeof path, "%s%s", folder->store, suffix);
    return access(path, F_OK) == 0;
}

/* Chooses URI options with which SQLite changes no file. Even a read-only connection makes the -wal
 * and -shm files, and writes to -shm. A store that was closed cleanly has neither, and can be
 * opened as immutable. The exception is a -wal that was copied without its -shm: SQLite must make a
 * new -shm to read it. */
static const char *access_mode(const DataFolder *folder)
{
    if (!has_sibling(folder, "-wal"))
        return "immutable=1";
    return has_sibling(folder, "-shm") ? "readonly_shm=1" : "";
}

Sqlite *sql_open_untouched(DataFolder *folder, Error *error)
{
    Buffer uri = {0};
    buffer_printf(&uri, "file:");
    for (const char *at = folder->store; *at; at++)
        buffer_printf(&uri, "%%%02x", (unsigned char)*at);
    buffer_printf(&uri, "?%s", access_mode(folder));
    Sqlite *store = NULL;
    if (buffer_append(&uri, "", 1) || error_no_memory(error))
        store = sql_open((char *)uri.data, folder, SQLITE_OPEN_READONLY | SQLITE_OPEN_URI, error);
    buffer_free(&uri);
    return store;
}

bool sqlite_inspect(DataFolder *folder, const Definition *definition, StoredWorld *stored,
                    Error *error)
{
    /* This is read before the head, because a running daemon may advance both meanwhile. */
    const uint64_t acknowledged = folder_last_acknowledged(folder);
    StoreHead head = {0};
    Sqlite *store = NULL;
    bool exists;
    bool ok = sql_find_store(folder, &exists, error);
    if (ok && exists) {
        store = sql_open_untouched(folder, error);
        ok = store && sql_read_head(store, &head, error);
    }
    ok = ok && folder_check_acknowledged(folder, acknowledged, head.revision, error) &&
         (!store || sql_check_definition(store, definition, &head, error));
    sql_close(store);
    stored->revision = head.revision;
    if (!ok)
        error_prefix(error, "cannot open the world in %s: ", folder->path);
    return ok;
}
