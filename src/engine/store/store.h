/* The store keeps a world's edit log, bricks, undo records and revocations on disk.
 * docs/storage.md gives the format.
 *
 * The backend is SQLite in the data folder, or PostgreSQL, which other daemons may share. A Store
 * is one connection. Whoever opens it owns it, and one thread at a time uses it. That is never the
 * event loop's thread, because calls block. store_open() gives the writer. Readers are opened from
 * the writer, and never wait for it.
 *
 * An error is `unavailable` if the failure may be temporary, and `internal` if the data is
 * damaged. */
#pragma once

#include <stdatomic.h>
#include <string.h>

#include "base/extent.h"
#include "core/key.h"
#include "engine/store/definition.h"

typedef struct Store Store;

enum {
    EPOCH_SIZE = 33,
    STORE_WAIT_MS = 10000, /* the longest wait for a database that is down or silent */
    LOG_PAGE = 256,        /* entries that a scan of the log fetches at once */
    MAX_SUBJECT_BYTES = 256,
    PLACE_BYTES = 3 * sizeof(int32_t), /* of each item of LogEntry.places */
};

/* Names one immutable version of a brick: its level and place, and the edit that wrote it. */
typedef struct BrickVersion {
    ChunkKey place;
    uint64_t revision;
} BrickVersion;

/* An item of the index of bricks. A tombstone says that its place has no brick from its revision
 * on, because the ground there is unedited again. */
typedef struct IndexItem {
    BrickVersion version;
    bool is_tombstone;
} IndexItem;

/* A brick or an undo record. Its bytes start with a checksum: see brick_checksum(). */
typedef struct StoredBrick {
    BrickVersion version;
    Bytes bytes;
} StoredBrick;

/* What an edit did to one brick. */
typedef struct BrickChange {
    ChunkKey place;
    Extent changed;   /* the changed points, and the first points of changed edges */
    int32_t is_freed; /* 1 if the place is left with no brick */
} BrickChange;

/* An entry of the edit log. It borrows all that it points to. */
typedef struct LogEntry {
    uint64_t revision;
    int64_t time; /* microseconds since 1970 */
    Bytes id, tag;
    Bytes brushes; /* MessagePack */
    Bytes volumes; /* MessagePack: the pairs `removed` and `added`, without a map's header */
    Bytes written; /* an Extent of level-0 samples for each brush that wrote any; not aligned */
    Bytes changes; /* of BrickChange; not aligned. Only a shared store keeps them, for followers */

    /* The store does not interpret these three. An entry of format 1 has none of them. */
    Bytes options; /* the request's other arguments */
    Bytes pieces, totals;

    /* The coordinates, as 3 × i32, of each level-0 brick that has an undo record of this edit; not
     * aligned. `data` is NULL exactly if the entry is of format 1, and so cannot be taken back. */
    Bytes places;
} LogEntry;

/* The entries with after < revision <= until, and with this tag unless its `data` is NULL. */
typedef struct LogRange {
    uint64_t after, until;
    Bytes tag;
} LogRange;

/* The undo records of one level-0 place with from <= revision <= until. */
typedef struct UndoRange {
    ChunkKey place;
    uint64_t from, until;
} UndoRange;

typedef struct StoreHead {
    char epoch[EPOCH_SIZE];
    uint64_t revision;
    uint64_t pruned; /* the log has forgotten the revisions up to this one */
    bool material_used[MATERIAL_COUNT];

    /* A backend keeps one of two checks, either of which reveals that a current brick is
     * missing. */
    bool has_digest;
    uint64_t index_digest; /* the sum of brick_version_digest() over the current bricks */
    uint64_t places;       /* the number of current bricks, if there is no digest */
} StoreHead;

static inline bool head_agrees(const StoreHead *head, uint64_t index_digest, uint64_t places)
{
    return head->has_digest ? index_digest == head->index_digest : places == head->places;
}

/* A transaction is applied whole or not at all. Free its buffers with transaction_free(). */
typedef struct Transaction {
    uint64_t revision, index_digest; /* the head's values once the entries are applied */
    Buffer entries;                  /* of LogEntry */
    Buffer bricks;                   /* of StoredBrick */
    Buffer undo;                     /* of StoredBrick: the entries' undo records */
    Buffer tombstones;               /* of BrickVersion */
    int64_t new_places;              /* the change in the number of places that have a brick */
    Buffer obsolete; /* of IndexItem, to delete; a tombstone takes the older versions with it */
    bool material_used[MATERIAL_COUNT];

    /* Only a shared store uses the rest. */
    Buffer reads;       /* of ChunkKey: every brick that the edits read or wrote */
    bool is_retry;      /* an earlier attempt met a conflict */
    int64_t claim_time; /* on a conflict, how long other daemons must leave `reads` alone */
    int64_t deadline;   /* when to stop waiting for other daemons' claims */
    uint64_t shift;     /* output: how many edits of other daemons came before these */
} Transaction;

void transaction_free(Transaction *transaction);

/* The store borrows everything here for as long as it is open. */
typedef struct StoreSettings {
    const char *folder;
    const char *postgres; /* a connection string, or NULL for SQLite */
    const char *world;    /* the world's name in PostgreSQL */
    const Definition *definition;
} StoreSettings;

/* Checks that this build can use the connection string. The error never quotes the string. */
bool store_check_postgres(const char *address, Error *error);

/* Locks the data folder and opens the writer, making the world if there is none. A world that has
 * edits, or that other daemons have open, must match the definition. Any other world adopts the
 * definition. A world of format 1 is then migrated. Returns NULL on failure. */
Store *store_open(const StoreSettings *settings, Error *error);
Store *store_open_reader(Store *writer, Error *error);

typedef struct StoredWorld {
    uint64_t revision;         /* 0 if the world has no edits or does not exist */
    bool needs_others_stopped; /* the world is shared, and its definition would change */
} StoredWorld;

/* Fails where store_open() would refuse the world, but takes no lock and changes nothing, so a
 * daemon may be running. The error `unavailable` means that the store could not be read. */
bool store_inspect(const StoreSettings *settings, StoredWorld *stored, Error *error);

/* Close the readers before their writer. Accepts NULL. */
void store_close(Store *store);

/* Between store_pin() and store_unpin(), all reads see the revision in `head`. */
bool store_pin(Store *store, StoreHead *head, Error *error);
void store_unpin(Store *store);

/* Waits until the revision that the writer last pinned is durable. A daemon that is already running
 * calls this before it publishes that revision. */
bool store_confirm_pinned(Store *store, Error *error);

/* Reads the latest revision, and leaves nothing pinned. */
bool store_read_revision(Store *store, uint64_t *revision, Error *error);

/* Returns true once the transaction is durable: on disk, and on any synchronous standby. On failure
 * it was not applied, unless the error is `in_doubt`. A `conflict` means that another daemon has
 * used one of its edit ids, or has written a brick or an undo record at a place that it read. It
 * also means that the store has forgotten too much to tell. */
bool store_write(Store *store, Transaction *transaction, Error *error);

/* Whether other daemons may add revisions. If so, the writer learns of them by scanning the log. */
bool store_is_shared(const Store *store);

/* The descriptor becomes readable when another daemon may have added revisions. It is -1 if there
 * is none, and is valid until the next call on the store. store_is_notified() then says whether a
 * scan of the log may find more. */
int store_wake_descriptor(Store *store);
bool store_is_notified(Store *store);

/* Whether the database has lost edits that this daemon knows, so that every call fails. Any thread
 * may ask. */
bool store_has_diverged(const Store *store);

/* A visitor borrows its argument and must not use the store. It returns false to end the scan,
 * which is no failure. */
typedef bool VersionVisitor(void *context, IndexItem item);
typedef bool BrickVisitor(void *context, StoredBrick brick);
typedef bool LogVisitor(void *context, const LogEntry *entry);

/* Visits every stored version and tombstone, grouped by place and oldest first. It reads no brick's
 * data. */
bool store_scan_index(Store *store, VersionVisitor *visit, void *context, Error *error);

/* Visits the current brick of each place that has one, in any order. */
bool store_scan_bricks(Store *store, BrickVisitor *visit, void *context, Error *error);

/* These visit nothing if the brick or edit does not exist. The writer visits only durable edits. */
bool store_read_brick(Store *store, BrickVersion version, BrickVisitor *visit, void *context,
                      Error *error);
bool store_find_edit(Store *store, Bytes id, LogVisitor *visit, void *context, Error *error);

/* Visits the entries after a revision, in order. */
bool store_scan_log(Store *store, uint64_t after, LogVisitor *visit, void *context, Error *error);

/* Visits a range's entries in order. It finds a tag's entries by an index. */
bool store_scan_range(Store *store, LogRange range, LogVisitor *visit, void *context, Error *error);

/* Reads the last revision that the log has forgotten, which is 0 if it is whole. */
bool store_read_pruned(Store *store, uint64_t *pruned, Error *error);

/* Visits the undo records of each range in turn, newest first, in one round trip. A record with a
 * wrong checksum fails the scan. Records are pruned oldest first, so a scan that shows a record has
 * shown all the later ones in its range. */
bool store_scan_undo(Store *store, const UndoRange *ranges, size_t count, BrickVisitor *visit,
                     void *context, Error *error);

/* Opens a reader that may also prune while another thread uses the writer. */
Store *store_open_pruner(Store *writer, Error *error);

/* Forgets some of the oldest entries up to revision `until`, with their ids and undo records, in
 * one short transaction. `pruned` gets the last revision that is now forgotten: call this again
 * while that is less than `until`, which must not be past the head. After a failure the transaction
 * may still apply. */
bool store_prune(Store *store, uint64_t until, uint64_t *pruned, Error *error);

/* The tokens of a subject that were made up to this time no longer count. */
typedef struct Cutoff {
    Bytes subject;
    int64_t time; /* microseconds since 1970 */
} Cutoff;

/* Opens a connection that may write cutoffs while another thread uses the writer. Close it before
 * the writer. */
Store *store_open_revoker(Store *writer, Error *error);

/* Replaces each time with the greater of it and its subject's stored time + 1, and stores them all.
 * Returns true once they are durable, as store_write() does. After a failure they may still apply.
 */
bool store_revoke(Store *store, Cutoff *cutoffs, size_t count, Error *error);

/* The last cutoff that a scan visited. Start from all zeros; the fields are the store's. */
typedef struct CutoffCursor {
    int64_t sequence, time;
    int64_t server; /* in PostgreSQL, tells which run of which server the row came from */
} CutoffCursor;

typedef bool CutoffVisitor(void *context, Cutoff cutoff);

/* Visits the cutoffs that were written after the cursor, and moves the cursor past them. If the
 * database may have lost the cursor's own cutoff, it visits them all. */
bool store_scan_cutoffs(Store *store, CutoffCursor *cursor, CutoffVisitor *visit, void *context,
                        Error *error);

typedef struct Backup {
    int fd; /* an unlinked file, which the caller closes */
    uint64_t size;
    uint64_t revision;
} Backup;

/* Copies one revision of the whole store, without obsolete bricks, and verifies the copy. It gives
 * up once `cancelled` is set. */
bool store_back_up(Store *store, atomic_bool *cancelled, Backup *backup, Error *error);

typedef bool StoreCheck(Store *store, Error *error);

/* Replaces the world with a backup, under a new epoch, if the backup matches the definition and
 * passes the check. No cutoff goes back. The replaced world is kept under another name, and no
 * daemon may have it open. */
bool store_restore(const StoreSettings *settings, const char *backup, StoreCheck *check,
                   Error *error);

typedef struct CopyReport {
    uint64_t edits, bricks;
} CopyReport;

/* Copies the world from the folder's SQLite store to PostgreSQL, or back, and replaces the
 * destination's world as store_restore() does. */
bool store_move(const StoreSettings *settings, bool to_postgres, CopyReport *report, Error *error);

static inline bool subject_is_valid(Bytes subject)
{
    return subject.size >= 1 && subject.size <= MAX_SUBJECT_BYTES;
}

static inline size_t entry_place_count(const LogEntry *entry)
{
    return entry->places.data ? entry->places.size / PLACE_BYTES : 0;
}

static inline ChunkKey entry_place(const LogEntry *entry, size_t i)
{
    ChunkKey place = {0};
    memcpy(place.at, (const char *)entry->places.data + i * PLACE_BYTES, PLACE_BYTES);
    return place;
}

static inline size_t entry_extent_count(const LogEntry *entry)
{
    return entry->written.size / sizeof(Extent);
}

static inline Extent entry_extent(const LogEntry *entry, size_t i)
{
    Extent extent;
    memcpy(&extent, (const char *)entry->written.data + i * sizeof extent, sizeof extent);
    return extent;
}
