/* The data folder: its files, and the lock that keeps a second daemon out. Whoever opens a
 * DataFolder owns it, and stores borrow it. Any thread may read its paths.
 *
 * The lock file also records the last revision that was acknowledged. SQLite treats a lost or
 * damaged write-ahead log as a crash and quietly opens an older world, and this record exposes the
 * loss. The record is never synced, so it may lag the store but is never ahead of it. */
#pragma once

#include <pthread.h>
#include <stdint.h>

#include "engine/store/store.h"

typedef struct DataFolder {
    char *path;
    char *store;
    char *scratch; /* the path of a store that is being made or copied */
    int lock;
    /* The landmark file's descriptor, or -1 before the first write. One thread writes the file. */
    int landmark;

    pthread_mutex_t writing, next_to_write; /* see folder_begin_writing() */
} DataFolder;

/* Makes the folder if it is missing, and locks it. Returns NULL on failure. */
DataFolder *folder_open(const char *path, Error *error);

/* Like folder_open(), but takes no lock and makes nothing. The folder need not exist. */
DataFolder *folder_open_to_read(const char *path, Error *error);

void folder_close(DataFolder *folder);

/* A connection writes to SQLite only between these calls, which let a waiting thread in before the
 * same one goes again. SQLite's own way to wait is to sleep and try again, so a stream of edits
 * could keep a revocation out, or a prune could keep the edits out. */
void folder_begin_writing(DataFolder *folder);
void folder_end_writing(DataFolder *folder);

void folder_note_acknowledged(const DataFolder *folder, uint64_t revision);
uint64_t folder_last_acknowledged(const DataFolder *folder);

/* Refuses a store that ends before the revision that folder_last_acknowledged() gave. */
bool folder_check_acknowledged(const DataFolder *folder, uint64_t acknowledged, uint64_t revision,
                               Error *error);

/* A landmark is the latest edit that a daemon knows of in a PostgreSQL world. It identifies one
 * history of that world. The folder keeps it, unsynced, so that the next start can tell whether the
 * database has lost edits. */
typedef struct Landmark {
    char epoch[EPOCH_SIZE];
    uint64_t revision, checksum;
} Landmark;

void folder_write_landmark(DataFolder *folder, const Landmark *landmark);
bool folder_read_landmark(const DataFolder *folder, Landmark *landmark);
void folder_forget_landmark(const DataFolder *folder);

void folder_clear_scratch(const DataFolder *folder);

/* Renames the folder's store, if there is one, so that a new store overwrites nothing. */
bool folder_set_store_aside(const DataFolder *folder, Error *error);
