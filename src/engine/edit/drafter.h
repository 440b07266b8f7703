/* Drafts the edits of a batch, each on top of the one before, without changing the world. A Batch
 * owns one drafter, and reuses it on the editor's thread. */
#pragma once

#include "engine/cache/bricks.h"
#include "engine/edit/edit.h"

typedef struct Drafter {
    Store *store; /* borrowed */
    Cache *cache; /* borrowed */
    DraftTools *tools;
    atomic_uint_fast64_t bricks_read; /* any thread may read it */

    /* The rest describes the current batch. */
    bool checks_log;      /* whether to look for each edit's id in the log */
    uint64_t base;        /* the revision that the batch began on */
    Buffer drafted;       /* of Edit pointers, in order of revision */
    Buffer held;          /* of CacheItem pointers: the bricks that the drafts read */
    const Snapshot *head; /* the world with the drafted edits applied; held */
} Drafter;

/* Returns false when out of memory. Call drafter_free() in either case. */
bool drafter_init(Drafter *drafter, Store *store, Cache *cache, const Materials *materials,
                  Simd simd, size_t source_bytes);
void drafter_free(Drafter *drafter);

/* Starts a batch, and takes over the caller's reference to `base`. */
void drafter_begin(Drafter *drafter, const Snapshot *base, bool checks_log);

/* Gives the edit a draft, or a dry run's result, or the result of the earlier edit with its id, or
 * an error. A revert must be the first draft of its batch, since it reads earlier edits from the
 * store. */
void drafter_add(Drafter *drafter, Edit *edit);

/* Discards the batch's drafts. The edits keep their outcomes. */
void drafter_end(Drafter *drafter);

static inline size_t drafter_count(const Drafter *drafter)
{
    return BUFFER_COUNT(&drafter->drafted, Edit *);
}

static inline Edit *drafter_edit(const Drafter *drafter, size_t index)
{
    return BUFFER_ITEMS(&drafter->drafted, Edit *)[index];
}
