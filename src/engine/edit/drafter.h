/* Drafts a run of edits, each on top of the one before, without changing the world.
 * A drafter belongs to the editor's thread, and is used for one run after another. */
#pragma once

#include "engine/cache/bricks.h"
#include "engine/edit/edit.h"

typedef struct Drafter {
    /* Borrowed. */
    Store *store;
    Cache *cache;
    const Materials *materials;

    Scratch *scratch;
    BrickCodec codec;
    atomic_uint_fast64_t bricks_read; /* any thread */

    /* The run in hand. */
    bool checks_log;      /* for each edit's id */
    uint64_t base;        /* the revision that it began on */
    Buffer drafted;       /* of Edit pointers, by revision */
    Buffer held;          /* of CacheItem pointers: the bricks that the drafts read */
    const Snapshot *head; /* with the drafted edits; held */
} Drafter;

/* False when out of memory. Call drafter_free() in any case. */
bool drafter_init(Drafter *drafter, Store *store, Cache *cache, const Materials *materials,
                  Simd simd);
void drafter_free(Drafter *drafter);

/* Starts a run, and takes the snapshot. */
void drafter_begin(Drafter *drafter, const Snapshot *base, bool checks_log);

/* Gives the edit a draft, or the result of the earlier edit with its id, or an error. */
void drafter_add(Drafter *drafter, Edit *edit);

/* Discards the run's drafts, and leaves the edits their results. */
void drafter_end(Drafter *drafter);

static inline size_t drafter_count(const Drafter *drafter)
{
    return BUFFER_COUNT(&drafter->drafted, Edit *);
}

static inline Edit *drafter_edit(const Drafter *drafter, size_t index)
{
    return BUFFER_ITEMS(&drafter->drafted, Edit *)[index];
}
