/* The data folder: its files, and the lock that keeps a second daemon out.
 *
 * The lock file also holds the last revision that was acknowledged. SQLite takes a lost or damaged
 * write-ahead log for a crash and quietly opens an older world; this witness tells the two apart.
 * It is never synced, so it can only lag. The paths may be read by any thread. */
#pragma once

#include <stdint.h>

#include "engine/store/store.h"

typedef struct DataFolder {
    char *path;
    char *store;
    char *scratch; /* a store that is being made or copied */
    int lock;
    int landmark; /* open once it has been written, by the one thread that does */
} DataFolder;

/* NULL on failure. */
DataFolder *folder_open(const char *path, Error *error);

/* Likewise, but it takes no lock and makes nothing. The folder need not exist. */
DataFolder *folder_open_to_read(const char *path, Error *error);

void folder_close(DataFolder *folder);

void folder_note_acknowledged(const DataFolder *folder, uint64_t revision);
uint64_t folder_last_acknowledged(const DataFolder *folder);

/* Refuses a store that ends before the revision that folder_last_acknowledged() gave. */
bool folder_check_acknowledged(const DataFolder *folder, uint64_t acknowledged, uint64_t revision,
                               Error *error);

/* Names one history of a world in PostgreSQL, by an edit in it. The folder keeps the last that its
 * daemon knew, unsynced, so that a start can tell if the database has gone back. */
typedef struct Landmark {
    char epoch[EPOCH_SIZE];
    uint64_t revision, checksum;
} Landmark;

void folder_write_landmark(DataFolder *folder, const Landmark *landmark);
bool folder_read_landmark(const DataFolder *folder, Landmark *landmark);
void folder_forget_landmark(const DataFolder *folder);

void folder_clear_scratch(const DataFolder *folder);

/* Renames the store, if there is one, so that nothing is overwritten. */
bool folder_set_store_aside(const DataFolder *folder, Error *error);
