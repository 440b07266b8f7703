/* Where a world's edits are kept. docs/storage.md gives the format.
 *
 * A Store is one connection, for one thread at a time, and never the loop's. The one that
 * store_open() gives may write; readers opened from it never wait for it. A failure is
 * `unavailable` if it may pass, and `internal` if the data is damaged. */
#pragma once

#include <stdatomic.h>
#include <string.h>

#include "base/extent.h"
#include "base/key.h"
#include "store/definition.h"

typedef struct Store Store;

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

/* An entry of the edit log. It borrows all that it points to. */
typedef struct LogEntry {
    uint64_t revision;
    int64_t time; /* microseconds since 1970 */
    Bytes id, tag;
    Bytes brushes; /* MessagePack */
    Bytes volumes; /* MessagePack: the pairs `removed` and `added`, without a map's header */
    Bytes written; /* an Extent of level-0 samples for each brush that wrote any; not aligned */
} LogEntry;

typedef struct StoreHead {
    char epoch[33];
    uint64_t revision;
    uint64_t index_digest; /* the sum of brick_version_digest() over the current bricks */
} StoreHead;

/* Applied whole or not at all. */
typedef struct Commit {
    uint64_t revision, index_digest;
    Buffer entries;  /* of LogEntry */
    Buffer bricks;   /* of StoredBrick */
    Buffer obsolete; /* of BrickVersion, to delete */
    bool material_used[MATERIAL_COUNT];
} Commit;

/* Takes the folder for this process, and makes the store if there is none. A world with edits
 * must match the definition; one without takes it on. NULL on failure. */
Store *store_open(const char *path, const Definition *definition, StoreHead *head, Error *error);
Store *store_open_reader(const Store *writer, Error *error);

/* Readers first. Accepts NULL. */
void store_close(Store *store);

/* True once it is on disk. On failure it is not applied, unless the error is in_doubt. */
bool store_commit(Store *store, const Commit *commit, Error *error);

/* A visitor borrows its argument, and returns false to end the scan, which is no failure. */
typedef bool VersionVisitor(void *context, BrickVersion version);
typedef bool BrickVisitor(void *context, StoredBrick brick);
typedef bool LogVisitor(void *context, const LogEntry *entry);

/* Every version kept, with those of one place together and oldest first. Reads no samples. */
bool store_scan_index(Store *store, VersionVisitor *visit, void *context, Error *error);

/* These visit nothing if there is no such thing. */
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

typedef bool StoreCheck(Store *store, const StoreHead *head, Error *error);

/* Makes a backup the folder's store, with a new epoch, if it matches the definition and passes the
 * check. The store that was there is kept under another name. */
bool store_restore(const char *path, const char *backup, const Definition *definition,
                   StoreCheck *check, Error *error);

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
