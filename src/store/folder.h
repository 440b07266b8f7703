/* The data folder: its files, and the lock that keeps a second daemon out.
 *
 * The lock file also holds the last revision that was acknowledged. SQLite takes a lost or damaged
 * write-ahead log for a crash and quietly opens an older world; this witness tells the two apart.
 * It is never synced, so it can only lag. The paths may be read by any thread. */
#pragma once

#include <stdint.h>

#include "base/error.h"

typedef struct DataFolder {
    char *path;
    char *store;
    char *scratch; /* a store that is being made or copied */
    int lock;
} DataFolder;

/* NULL on failure. */
DataFolder *folder_open(const char *path, Error *error);
void folder_close(DataFolder *folder);

void folder_witness(const DataFolder *folder, uint64_t revision);
bool folder_check_witness(const DataFolder *folder, uint64_t revision, Error *error);

void folder_clear_scratch(const DataFolder *folder);

/* Renames the store, if there is one, so that nothing is overwritten. */
bool folder_set_store_aside(const DataFolder *folder, Error *error);
