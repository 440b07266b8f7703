/* What each kind of store provides. store.h says what the calls mean. */
#pragma once

#include "engine/store/folder.h"
#include "engine/store/store.h"

typedef struct StoreKind {
    Store *(*open_reader)(Store *writer, Error *error);
    void (*close)(Store *store);
    bool (*pin)(Store *store, StoreHead *head, Error *error);
    void (*unpin)(Store *store);
    bool (*write)(Store *store, Transaction *transaction, Error *error);
    bool (*scan_index)(Store *store, VersionVisitor *visit, void *context, Error *error);
    bool (*scan_bricks)(Store *store, BrickVisitor *visit, void *context, Error *error);
    bool (*read_brick)(Store *store, BrickVersion version, BrickVisitor *visit, void *context,
                       Error *error);
    bool (*find_edit)(Store *store, Bytes id, LogVisitor *visit, void *context, Error *error);
    bool (*scan_log)(Store *store, uint64_t after, LogVisitor *visit, void *context, Error *error);

    /* Only where it is shared. */
    int (*wake_descriptor)(Store *store);
    bool (*is_notified)(Store *store);
    bool (*has_diverged)(const Store *store);
} StoreKind;

/* The first member of each kind's own struct. */
struct Store {
    const StoreKind *kind;
    DataFolder *folder;
    const Definition *definition; /* borrowed; only where it is shared */
    bool owns_folder;
    bool
        is_serving; /* it is a running daemon's: its errors go to clients, and it keeps a witness */
};

/* The latest one, with nothing left pinned. */
bool store_read_revision(Store *store, uint64_t *revision, Error *error);

/* These borrow the folder and the settings, and return NULL on failure. */
Store *sqlite_open(DataFolder *folder, const Definition *definition, Error *error);
Store *postgres_open(DataFolder *folder, const StoreSettings *settings, Error *error);

/* See store_inspect(). */
bool sqlite_inspect(DataFolder *folder, const Definition *definition, StoredWorld *stored,
                    Error *error);
bool postgres_inspect(const StoreSettings *settings, StoredWorld *stored, Error *error);

/* A world can also be staged: made out of sight, filled by commits, and then put in the place of
 * the one that is there, which is kept under another name. */

/* In the folder's scratch file: an empty world, or a copy of a backup. */
Store *sqlite_stage(DataFolder *folder, const Definition *definition, Error *error);
Store *sqlite_stage_backup(DataFolder *folder, const char *backup, const Definition *definition,
                           Error *error);

/* Requires that the staged store is closed. */
bool sqlite_install(DataFolder *folder, Error *error);

/* Copies a SQLite store into the scratch file. */
bool sqlite_copy_to_scratch(Store *store, atomic_bool *cancelled, Error *error);

/* Of the store in the scratch file. */
bool sqlite_scratch_revision(DataFolder *folder, uint64_t *revision, Error *error);

Store *postgres_stage(DataFolder *folder, const StoreSettings *settings, Error *error);
bool postgres_install(Store *staged, Error *error);

/* Refuses if another daemon has the world open, and keeps any from opening it. */
bool postgres_exclude_others(Store *store, Error *error);

/* Copies the log and the current bricks of one revision into a staged store, reads them back, and
 * compares. It gives up once `cancelled` is set; that may be NULL. */
bool store_copy(Store *from, Store *to, atomic_bool *cancelled, CopyReport *report, Error *error);
