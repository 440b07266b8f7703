#include <inttypes.h>

#include "base/log.h"
#include "engine/store/backend.h"
#include "engine/store/checksum.h"

bool store_read_revision(Store *store, uint64_t *revision, Error *error)
{
    StoreHead head;
    if (!store_pin(store, &head, error))
        return false;
    store_unpin(store);
    *revision = head.revision;
    return true;
}

bool store_check_format(const char *what, int64_t format, Error *error)
{
    return (format >= 1 && format <= STORE_FORMAT) ||
           FAIL(error, ERROR_CONFLICT,
                "the %s has format %" PRId64 ", and this terraind reads up to %d; upgrade it", what,
                format, STORE_FORMAT);
}

bool store_migrate(Store *store, Error *error)
{
    uint64_t revision;
    if (store->format == STORE_FORMAT)
        return true;
    if (!store_read_revision(store, &revision, error) || !store->kind->migrate(store, error)) {
        error_prefix(error, "cannot migrate the world to format %d: ", STORE_FORMAT);
        return false;
    }
    store->format = STORE_FORMAT;
    /* A new world starts in format 1 too, which is not worth a message. */
    if (revision > 0)
        log_write(LOG_INFO, "migrated the world to format %d", STORE_FORMAT);
    return true;
}

/* Refuses a start at which the world would seem to have lost its edits, because [store] was added
 * to the config or taken out of it. */
static bool check_nothing_left_behind(const DataFolder *folder, bool is_shared, uint64_t revision,
                                      Error *error)
{
    Landmark landmark;
    if (is_shared) {
        uint64_t local = folder_last_acknowledged(folder);
        return revision > 0 || local == 0 ||
               FAIL(error, ERROR_CONFLICT,
                    "the world in PostgreSQL has no edits, but the one in %s has %" PRIu64
                    ". Copy it with --copy-to postgres, or use another data folder",
                    folder->path, local);
    }
    return !folder_read_landmark(folder, &landmark) || landmark.revision <= revision ||
           FAIL(error, ERROR_CONFLICT,
                "%s has served a world in PostgreSQL, up to revision %" PRIu64
                ". Put [store] back and run --copy-to sqlite, or delete the file named landmark "
                "to go on without those edits",
                folder->path, landmark.revision);
}

bool store_inspect(const StoreSettings *settings, StoredWorld *stored, Error *error)
{
    *stored = (StoredWorld){0};
    DataFolder *folder = folder_open_to_read(settings->folder, error);
    bool ok = folder &&
              (settings->postgres ? postgres_inspect(settings, stored, error)
                                  : sqlite_inspect(folder, settings->definition, stored, error)) &&
              check_nothing_left_behind(folder, settings->postgres, stored->revision, error);
    folder_close(folder);
    return ok;
}

Store *store_open(const StoreSettings *settings, Error *error)
{
    DataFolder *folder = folder_open(settings->folder, error);
    if (!folder)
        return NULL;
    Store *store = settings->postgres ? postgres_open(folder, settings, error)
                                      : sqlite_open(folder, settings->definition, error);
    if (!store) {
        folder_close(folder);
        return NULL;
    }
    store->owns_folder = store->is_serving = true;
    uint64_t revision;
    if (store_read_revision(store, &revision, error) &&
        check_nothing_left_behind(folder, settings->postgres, revision, error) &&
        store_migrate(store, error))
        return store;
    store_close(store);
    return NULL;
}

Store *store_open_reader(Store *writer, Error *error)
{
    return writer->kind->open_reader(writer, error);
}

void store_close(Store *store)
{
    if (!store)
        return;
    DataFolder *owned = store->owns_folder ? store->folder : NULL;
    store->kind->close(store);
    folder_close(owned);
}

bool store_pin(Store *store, StoreHead *head, Error *error)
{
    return store->kind->pin(store, head, error);
}

void store_unpin(Store *store)
{
    store->kind->unpin(store);
}

bool store_confirm_pinned(Store *store, Error *error)
{
    return !store_is_shared(store) || store->kind->confirm_pinned(store, error);
}

Store *store_open_pruner(Store *writer, Error *error)
{
    return writer->kind->open_pruner(writer, error);
}

bool store_prune(Store *store, uint64_t until, uint64_t *pruned, Error *error)
{
    return store->kind->prune(store, until, pruned, error);
}

bool store_write(Store *store, Transaction *transaction, Error *error)
{
    return store->kind->write(store, transaction, error);
}

void transaction_free(Transaction *transaction)
{
    buffer_free(&transaction->entries);
    buffer_free(&transaction->bricks);
    buffer_free(&transaction->undo);
    buffer_free(&transaction->tombstones);
    buffer_free(&transaction->obsolete);
    buffer_free(&transaction->reads);
}

bool store_scan_index(Store *store, VersionVisitor *visit, void *context, Error *error)
{
    return store->kind->scan_index(store, visit, context, error);
}

bool store_scan_bricks(Store *store, BrickVisitor *visit, void *context, Error *error)
{
    return store->kind->scan_bricks(store, visit, context, error);
}

bool store_read_brick(Store *store, BrickVersion version, BrickVisitor *visit, void *context,
                      Error *error)
{
    return store->kind->read_brick(store, version, visit, context, error);
}

bool store_find_edit(Store *store, Bytes id, LogVisitor *visit, void *context, Error *error)
{
    return store->kind->find_edit(store, id, visit, context, error);
}

bool store_scan_log(Store *store, uint64_t after, LogVisitor *visit, void *context, Error *error)
{
    return store_scan_range(store, (LogRange){after, .until = INT64_MAX}, visit, context, error);
}

bool store_scan_range(Store *store, LogRange range, LogVisitor *visit, void *context, Error *error)
{
    return store->kind->scan_log(store, range, visit, context, error);
}

bool store_read_pruned(Store *store, uint64_t *pruned, Error *error)
{
    return store->kind->read_pruned(store, pruned, error);
}

typedef struct UndoScan {
    BrickVisitor *visit;
    void *context;
    Error *error;
    bool failed;
} UndoScan;

static bool check_record(void *context, StoredBrick record)
{
    UndoScan *scan = context;
    scan->failed = !brick_is_intact(record);
    return scan->failed ? undo_damaged(record, scan->error) : scan->visit(scan->context, record);
}

bool store_scan_undo(Store *store, const UndoRange *ranges, size_t count, BrickVisitor *visit,
                     void *context, Error *error)
{
    UndoScan scan = {visit, context, .error = error};
    return store->kind->scan_undo(store, ranges, count, check_record, &scan, error) && !scan.failed;
}

bool store_is_shared(const Store *store)
{
    return store->kind->wake_descriptor != NULL;
}

int store_wake_descriptor(Store *store)
{
    return store_is_shared(store) ? store->kind->wake_descriptor(store) : -1;
}

bool store_is_notified(Store *store)
{
    return store_is_shared(store) && store->kind->is_notified(store);
}

bool store_has_diverged(const Store *store)
{
    return store_is_shared(store) && store->kind->has_diverged(store);
}
