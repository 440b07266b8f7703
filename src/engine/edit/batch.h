/* Sees a batch of edits, which share one sync, through to their results. It drafts them again if
 * another daemon has changed a brick that they read, and decides what to say when the store fails.
 * It belongs to the editor's thread, and is used for one batch after another. */
#pragma once

#include "engine/edit/writer.h"

/* All borrowed. */
typedef struct BatchSettings {
    Store *store;
    Cache *cache;
    Timeline *timeline;
    const Materials *materials;
    int64_t history_time;   /* how far back reads may reach */
    const Buffer *obsolete; /* see obsolete_init(); only until batch_init() returns */
    Simd simd;
} BatchSettings;

typedef struct Batch {
    Drafter drafter;
    Writer writer;
    Follower follower;
    struct cds_list_head edits; /* in the order added, refused ones too */

    /* Any thread: when an edit could last not be stored; 0 if one has been since. */
    _Atomic int64_t failed_at;
    int64_t refuses_until; /* after the store was slow to refuse a batch */
    Error refusal;

    /* The attempt in hand. */
    bool is_retry;
    int64_t began_at, cpu_time_before;
} Batch;

/* False when out of memory. Call batch_free() in any case. */
bool batch_init(Batch *batch, const BatchSettings *settings, RevisionListener listener);
void batch_free(Batch *batch);

/* Catches up with other daemons, if that is due. Then come any edits, and always batch_finish(). */
void batch_begin(Batch *batch);
void batch_add(Batch *batch, Edit *edit);

/* Stores and publishes the edits, or refuses them all, and moves them to the end of `ended`. It
 * also deletes obsolete bricks, so it is worth calling with no edits. */
void batch_finish(Batch *batch, struct cds_list_head *ended);
