/* Edits that share one sync. Each is worked out on top of the one before; all are stored at once,
 * and only then published. If another daemon has changed a brick that they read, they are worked
 * out again. A batch belongs to the editor's thread, and is used again and again. */
#pragma once

#include "engine/cache/bricks.h"
#include "engine/edit/edit.h"
#include "engine/edit/obsolete.h"

typedef struct BatchStats {
    atomic_uint_fast64_t commits, conflicts, failures, bricks_read, bricks_written;
    _Atomic int64_t failed_at; /* to store the last edit; 0 if that did not happen, or is mended */
} BatchStats;

/* All borrowed. */
typedef struct BatchSettings {
    Store *store;
    Cache *cache;
    Timeline *timeline;
    const Materials *materials;
    int64_t window; /* a replaced brick stays in the store this long */
    Simd simd;
} BatchSettings;

typedef struct Batch {
    BatchSettings settings;
    Scratch *scratch;
    BrickCodec codec;
    BatchStats stats; /* any thread */

    Follower follower;
    Litter litter;
    int64_t swept_at;
    int64_t refuses_until; /* after the store was slow to refuse a batch */
    Error refusal;
    struct cds_list_head edits; /* in the order added, refused ones too */

    /* The attempt in hand. */
    bool is_retry;
    int64_t attempt_began, time_spent_before;
    uint64_t base;        /* the revision that it began on */
    Buffer drafted;       /* of Edit pointers, by revision */
    Buffer held;          /* of CacheItem pointers: the bricks that the drafts read */
    const Snapshot *head; /* with the drafted edits; held */
} Batch;

/* `obsolete` lists each BrickVersion that has been replaced. Call batch_free() in any case. */
bool batch_init(Batch *batch, const BatchSettings *settings, RevisionListener listener,
                const Buffer *obsolete);
void batch_free(Batch *batch);

/* Catches up with other daemons, if that is due. Then come any edits, and always a commit. */
void batch_begin(Batch *batch);
void batch_add(Batch *batch, Edit *edit);

/* Stores and publishes the edits, or refuses them all, and moves them to the end of `ended`. Also
 * deletes some bricks that are past their window, so it is worth calling with no edits. */
void batch_commit(Batch *batch, struct cds_list_head *ended);
