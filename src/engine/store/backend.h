/* The interface between store.c and its two backends, SQLite and PostgreSQL. It is private to this
 * folder. store.h says what each call means, who owns what, and on which thread it runs. */
#pragma once

#include "engine/store/folder.h"
#include "engine/store/store.h"

/* The format that this build writes. It also opens format 1, to migrate it. */
#define STORE_FORMAT 2

/* One transaction prunes at most this many entries, and takes no more once they and their undo
 * records come to this many bytes. An undo record counts as 64 times its item in `places`. */
#define PRUNE_ENTRIES 256
#define PRUNE_BYTES 1000000
#define PRUNE_ENTRY_BYTES                                                                          \
    "length(brushes) + coalesce(length(options), 0) + coalesce(length(pieces), 0)"                 \
    " + 64 * coalesce(length(undo_places), 0)"

#define TEXT_OF(number) #number
#define NUMBER(macro) TEXT_OF(macro)

/* The state of one store_scan_cutoffs(). A backend passes each row to cutoff_scan_take(). */
typedef struct CutoffScan {
    CutoffCursor *cursor;
    CutoffVisitor *visit;
    void *context;
    bool is_damaged;
} CutoffScan;

/* Returns false if the scan must end. */
bool cutoff_scan_take(CutoffScan *scan, Bytes subject, CutoffCursor row);

typedef struct StoreKind {
    Store *(*open_reader)(Store *writer, Error *error);
    Store *(*open_revoker)(Store *writer, Error *error);
    Store *(*open_pruner)(Store *writer, Error *error);
    void (*close)(Store *store);
    bool (*pin)(Store *store, StoreHead *head, Error *error);
    void (*unpin)(Store *store);
    bool (*write)(Store *store, Transaction *transaction, Error *error);
    bool (*scan_index)(Store *store, VersionVisitor *visit, void *context, Error *error);
    bool (*scan_bricks)(Store *store, BrickVisitor *visit, void *context, Error *error);
    bool (*read_brick)(Store *store, BrickVersion version, BrickVisitor *visit, void *context,
                       Error *error);
    bool (*find_edit)(Store *store, Bytes id, LogVisitor *visit, void *context, Error *error);
    bool (*scan_log)(Store *store, LogRange range, LogVisitor *visit, void *context, Error *error);
    bool (*read_pruned)(Store *store, uint64_t *pruned, Error *error);
    bool (*scan_undo)(Store *store, const UndoRange *ranges, size_t count, BrickVisitor *visit,
                      void *context, Error *error);

    /* Visits every undo record that has not been pruned, in any order. */
    bool (*scan_all_undo)(Store *store, BrickVisitor *visit, void *context, Error *error);

    bool (*scan_cutoffs)(Store *store, CutoffScan *scan, Error *error);

    /* Like store_revoke(), but a stored time grows by at least `step`, which is 0 for a copy. */
    bool (*write_cutoffs)(Store *store, Cutoff *cutoffs, size_t count, int step, Error *error);

    bool (*prune)(Store *store, uint64_t until, uint64_t *pruned, Error *error);

    /* Makes an empty staged world begin at a revision, as if all up to it had been pruned. */
    bool (*start_at)(Store *store, uint64_t revision, Error *error);

    /* Brings the world from format 1 to STORE_FORMAT, in one transaction. */
    bool (*migrate)(Store *store, Error *error);

    /* Only a backend that daemons can share sets these four. */
    bool (*confirm_pinned)(Store *store, Error *error);
    int (*wake_descriptor)(Store *store);
    bool (*is_notified)(Store *store);
    bool (*has_diverged)(const Store *store);
} StoreKind;

/* Each backend's own struct starts with a Store. */
struct Store {
    const StoreKind *kind;
    DataFolder *folder;
    const Definition *definition; /* borrowed */
    int format;                   /* the world's; set only in a writer */
    bool owns_folder;

    /* A running daemon uses this store, so errors go to clients, and the data folder records the
     * last revision that was written. */
    bool is_serving;
};

/* Refuses a format that this build does not know. `what` names the thing that has it. */
bool store_check_format(const char *what, int64_t format, Error *error);

/* Migrates a world of format 1. Until then, only its head and its definition may be used. Call it
 * after every check that could refuse the world, since older daemons cannot open it afterwards. */
bool store_migrate(Store *store, Error *error);

/* These borrow the folder and the settings, and return NULL on failure. */
Store *sqlite_open(DataFolder *folder, const Definition *definition, Error *error);
Store *postgres_open(DataFolder *folder, const StoreSettings *settings, Error *error);

/* These are each backend's part of store_inspect(). */
bool sqlite_inspect(DataFolder *folder, const Definition *definition, StoredWorld *stored,
                    Error *error);
bool postgres_inspect(const StoreSettings *settings, StoredWorld *stored, Error *error);

/* A restore or a copy stages its world: it builds the world where no daemon sees it, fills it by
 * transactions, and then installs it. The world that it replaces is kept under another name, and
 * passes its cutoffs on to the new one. */

/* These stage an empty world, or a copy of a backup, in the folder's scratch file. */
Store *sqlite_stage(DataFolder *folder, const Definition *definition, Error *error);
Store *sqlite_stage_backup(DataFolder *folder, const char *backup, const Definition *definition,
                           Error *error);

/* Makes the scratch file the folder's store. The staged store must be closed first. */
bool sqlite_install(DataFolder *folder, Error *error);

/* Reads the revision of the store in the scratch file. */
bool sqlite_scratch_revision(DataFolder *folder, uint64_t *revision, Error *error);

Store *postgres_stage(DataFolder *folder, const StoreSettings *settings, Error *error);
bool postgres_install(Store *staged, Error *error);

/* Fails if another daemon has the world open. Otherwise it keeps all others from opening it. */
bool postgres_exclude_others(Store *store, Error *error);

/* Copies one revision's log, undo records and current bricks, and the cutoffs, into a staged store,
 * and reads them back to verify the copy. It gives up once `cancelled` is set, which may be NULL.
 */
bool store_copy(Store *from, Store *to, atomic_bool *cancelled, CopyReport *report, Error *error);

/* Raises each cutoff of `to` to that of `from`. `digest` gets a hash of those of `from`, in which
 * their order does not matter. `to` and `cancelled` may be NULL. */
bool store_merge_cutoffs(Store *from, Store *to, atomic_bool *cancelled, uint64_t *digest,
                         Error *error);
