/* Edits that share one sync. Each is worked out on top of the one before; all are stored at once,
 * and only then published. A batch belongs to the editor's thread, and is used again and again. */
#pragma once

#include <urcu/list.h>

#include "cache/bricks.h"
#include "cache/timeline.h"
#include "world/draft.h"

/* Its submitter owns it, and must not touch it between submitting and collecting it. */
typedef struct Edit {
    const Brush *brushes;
    size_t brush_count;
    Bytes encoded; /* the brushes as the log keeps them: equal ones give equal bytes */
    Bytes id, tag;

    /* The outcome. Free the buffers with edit_free(). */
    Error error;
    uint64_t revision;
    bool is_repeat; /* its id had been applied, and this is that first result */
    Buffer volumes; /* as in LogEntry */
    Buffer written; /* of Extent */

    struct cds_list_head link;
    bool started;
    Draft *draft;
} Edit;

void edit_free(Edit *edit);

typedef struct BatchStats {
    atomic_uint_fast64_t commits, failures, bricks_read, bricks_written;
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
    Workshop *workshop;
    BrickCodec codec;
    BatchStats stats; /* any thread */

    struct cds_list_head edits; /* in the order added, refused ones too */
    Buffer drafted;             /* of Edit pointers, by revision */
    Buffer held;                /* of CacheItem pointers: the bricks that the drafts read */
    const Snapshot *head;       /* with the drafted edits; held */

    Buffer replaced; /* of Replaced, oldest first */
    size_t replaced_gone;
} Batch;

/* `obsolete` lists each BrickVersion that can be deleted already. Call batch_free() in any case. */
bool batch_init(Batch *batch, const BatchSettings *settings, const Buffer *obsolete);
void batch_free(Batch *batch);

void batch_add(Batch *batch, Edit *edit);

/* Stores and publishes the edits, or refuses them all, and moves them to the end of `ended`. Also
 * deletes some bricks that are past their window, so it is worth calling with no edits. */
void batch_commit(Batch *batch, struct cds_list_head *ended);
