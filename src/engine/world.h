/* An open world: its store, its cache, its snapshots, and the threads that keep them.
 * The thread that opens it owns it, and must be one that may use the cache. */
#pragma once

#include "engine/cache/pager.h"
#include "engine/chunk/chunks.h"
#include "engine/edit/editor.h"

/* What it points to must outlast the world. */
typedef struct WorldSettings {
    StoreSettings store;
    const Field *field;
    int transition_width;
    size_t cache_bytes;
    int64_t history_time; /* how far back at_revision reaches, in nanoseconds */
    size_t history_bytes;
    Simd simd;
} WorldSettings;

typedef struct World {
    StoreHead opened_at;
    size_t index_bytes; /* as it was loaded */
    Store *store;       /* the editor's */
    Chunks chunks;
    Timeline *timeline;
    Pager *pager;
    Editor *editor;
} World;

/* The notifier tells of new revisions and ended edits. Call world_close() whether or not this
 * fails. */
bool world_open(World *world, const WorldSettings *settings, Notifier notifier, Error *error);

/* Requires that no job or edit is under way. */
void world_close(World *world);

/* Checks every brick of a backup, and makes it the store's world. */
bool world_restore(const WorldSettings *settings, const char *backup, Error *error);
