/* A batch is a group of edits that share one transaction, and so one sync. This module drafts,
 * writes and publishes them. It drafts them again if another daemon has changed a brick that they
 * read, and chooses each edit's error when the store fails. The editor owns one Batch, and reuses
 * it on its own thread. */
#pragma once

#include "engine/edit/compressor.h"
#include "engine/edit/writer.h"

/* The batch borrows everything here. */
typedef struct BatchSettings {
    Store *store;
    Cache *cache;
    Timeline *timeline;
    const Materials *materials;
    int64_t history_time;   /* how far back reads may reach */
    const Buffer *obsolete; /* see obsolete_init(); needed only during batch_init() */
    Simd simd;
    size_t source_bytes; /* for scratch_create() */
} BatchSettings;

typedef struct Batch {
    Drafter drafter;
    Compressor *compressor;
    Writer writer;
    Follower follower;
    struct cds_list_head edits; /* in the order added, including refused edits */

    /* When a write last failed, or 0 if one has succeeded since. Any thread may read it. */
    _Atomic int64_t failed_at;
    int64_t refuses_until; /* after a slow failure, edits get `refusal` at once until this time */
    Error refusal;

    /* These describe the current attempt. */
    bool is_retry;
    int64_t began_at, cpu_time_before;
} Batch;

/* Call batch_free() even if this fails. */
bool batch_init(Batch *batch, const BatchSettings *settings, RevisionListener listener,
                Error *error);
void batch_free(Batch *batch);

/* Starts a batch, and first catches up with other daemons if that is due. Add any number of edits,
 * and then always call batch_finish(). */
void batch_begin(Batch *batch);
void batch_add(Batch *batch, Edit *edit);

/* Writes and publishes the edits, or refuses them all, and moves them to the end of `ended`. It
 * also deletes obsolete bricks, so it is worth calling with no edits. */
void batch_finish(Batch *batch, struct cds_list_head *ended);
