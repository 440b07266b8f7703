/* Where a world's edits are kept. docs/storage.md gives the format.
 *
 * It is SQLite in the data folder, or PostgreSQL, which other daemons may share.
 * A Store is one connection, for one thread at a time, and never the loop's. The one that
 * store_open() gives may write; readers opened from it never wait for it. A failure is
 * `unavailable` if it may pass, and `internal` if the data is damaged. */
#pragma once

#include <stdatomic.h>
#include <string.h>

#include "base/extent.h"
#include "core/key.h"
#include "engine/store/definition.h"

typedef struct Store Store;

enum {
    EPOCH_SIZE = 33,
    STORE_WAIT_MS = 10000, /* for a database that is down, or silent */
    LOG_PAGE = 256,        /* a scan of the log that stops short of this many wastes some work */
};

typedef struct Bytes {
    const void *data; /* NULL for none */
    size_t size;
} Bytes;

/* Names one immutable version of a brick: its level and place, and the edit that wrote it. */
typedef struct BrickVersion {
    ChunkKey place;
    uint64_t revision;
} BrickVersion;

typedef struct StoredBrick {
    BrickVersion version;
    Bytes bytes;
} StoredBrick;

/* What an edit did to one brick. */
typedef struct BrickChange {
    ChunkKey place;
    Extent changed; /* points, and first points of edges */
} BrickChange;

/* An entry of the edit log. It borrows all that it points to. */
typedef struct LogEntry {
    uint64_t revision;
    int64_t time; /* microseconds since 1970 */
    Bytes id, tag;
    Bytes brushes; /* MessagePack */
    Bytes volumes; /* MessagePack: the pairs `removed` and `added`, without a map's header */
    Bytes written; /* an Extent of level-0 samples for each brush that wrote any; not aligned */
    Bytes changes; /* of BrickChange, likewise. Only a shared store keeps them, for its followers */
} LogEntry;

typedef struct StoreHead {
    char epoch[EPOCH_SIZE];
    uint64_t revision;
    bool material_used[MATERIAL_COUNT];

    /* One of these shows whether any current brick is missing. */
    bool has_digest;
    uint64_t index_digest; /* the sum of their brick_version_digest() */
    uint64_t places;       /* their number */
} StoreHead;

static inline bool head_agrees(const StoreHead *head, uint64_t index_digest, uint64_t places)
{
    return head->has_digest ? index_digest == head->index_digest : places == head->places;
}

/* Applied whole or not at all. Free its buffers with transaction_free(). */
typedef struct Transaction {
    uint64_t revision, index_digest; /* with its entries */
    Buffer entries;                  /* of LogEntry */
    Buffer bricks;                   /* of StoredBrick */
    uint64_t new_places;             /* where there was no brick */
    Buffer obsolete;                 /* of BrickVersion, to delete */
    bool material_used[MATERIAL_COUNT];

    /* For a shared store. */
    Buffer reads;       /* of ChunkKey: the places of all that it read or wrote */
    bool is_retry;      /* after a conflict */
    int64_t claim_time; /* how long others must leave those alone, after a conflict */
    int64_t deadline;   /* for waiting on others' claims */
    uint64_t shift;     /* set to how much later than planned its revisions came */
} Transaction;

void transaction_free(Transaction *transaction);

/* All borrowed, for as long as the store is open. */
typedef struct StoreSettings {
    const char *folder;
    const char *postgres; /* a connection string, or NULL for SQLite */
    const char *world;    /* its name there */
    const Definition *definition;
} StoreSettings;

/* Whether this build can use the connection string. The error never quotes it. */
bool store_check_postgres(const char *address, Error *error);

/* Takes the folder for this process, and makes the world if there is none. A world with edits, or
 * with other daemons, must match the definition; another takes it on. NULL on failure. */
Store *store_open(const StoreSettings *settings, Error *error);
Store *store_open_reader(Store *writer, Error *error);

typedef struct StoredWorld {
    uint64_t revision;         /* 0 if it has no edits, or there is none */
    bool needs_others_stopped; /* it is shared, and would take on another definition */
} StoredWorld;

/* Fails where store_open() would refuse the world, but takes no lock and changes nothing, so a
 * daemon may be running. `unavailable` means that it could not look. */
bool store_inspect(const StoreSettings *settings, StoredWorld *stored, Error *error);

/* Readers first. Accepts NULL. */
void store_close(Store *store);

/* From one to the other, all reads see the revision of `head`. */
bool store_pin(Store *store, StoreHead *head, Error *error);
void store_unpin(Store *store);

/* True once it is durable: on disk, and on any synchronous standby. On failure it is not applied,
 * unless the error is in_doubt. A `conflict` means that another daemon has used one of its ids, or
 * written what it read. */
bool store_write(Store *store, Transaction *transaction, Error *error);

/* Whether other daemons may add revisions. If so, the writer learns of them by scanning the log. */
bool store_is_shared(const Store *store);

/* A descriptor to wait on until the next call, or −1; and whether a scan may then find more. */
int store_wake_descriptor(Store *store);
bool store_is_notified(Store *store);

/* Any thread: the database has lost edits that this daemon knows, so every call fails. */
bool store_has_diverged(const Store *store);

/* A visitor borrows its argument and must not use the store. It returns false to end the scan,
 * which is no failure. */
typedef bool VersionVisitor(void *context, BrickVersion version);
typedef bool BrickVisitor(void *context, StoredBrick brick);
typedef bool LogVisitor(void *context, const LogEntry *entry);

/* Every version kept, with those of one place together and oldest first. Reads no samples. */
bool store_scan_index(Store *store, VersionVisitor *visit, void *context, Error *error);

/* The latest version at each place, in any order. */
bool store_scan_bricks(Store *store, BrickVisitor *visit, void *context, Error *error);

/* These visit nothing if there is no such thing. The writer visits only edits that are durable. */
bool store_read_brick(Store *store, BrickVersion version, BrickVisitor *visit, void *context,
                      Error *error);
bool store_find_edit(Store *store, Bytes id, LogVisitor *visit, void *context, Error *error);

/* The entries after a revision, in order. */
bool store_scan_log(Store *store, uint64_t after, LogVisitor *visit, void *context, Error *error);

typedef struct Backup {
    int fd; /* of a file with no name, which the caller closes */
    uint64_t size;
    uint64_t revision;
} Backup;

/* Copies one revision of the whole store. It gives up once `cancelled` is set. */
bool store_back_up(Store *store, atomic_bool *cancelled, Backup *backup, Error *error);

typedef bool StoreCheck(Store *store, Error *error);

/* Makes a backup the world, with a new epoch, if it matches the definition and passes the check.
 * The world that was there is kept under another name. No daemon may have it open. */
bool store_restore(const StoreSettings *settings, const char *backup, StoreCheck *check,
                   Error *error);

typedef struct CopyReport {
    uint64_t edits, bricks;
} CopyReport;

/* Likewise, from the folder's SQLite store to PostgreSQL, or back. */
bool store_move(const StoreSettings *settings, bool to_postgres, CopyReport *report, Error *error);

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
