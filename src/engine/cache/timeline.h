/* The timeline holds the latest snapshot and those of the recent past, and publishes them through
 * RCU. The World owns it.
 *
 * Only the editor's thread publishes and expires. Any thread that may use the cache may take a
 * snapshot, and never has to wait. */
#pragma once

#include "engine/ground/snapshot.h"

typedef struct Timeline Timeline;

/* Takes over the reference to `first`, even if it runs out of memory and returns NULL. An older
 * snapshot is kept for `window` nanoseconds after it was replaced, as long as the older snapshots
 * together take at most `budget` bytes. */
Timeline *timeline_create(const Snapshot *first, int64_t window, size_t budget);
void timeline_destroy(Timeline *timeline);

/* These two return a snapshot that the caller must release. */
const Snapshot *timeline_latest(Timeline *timeline);

/* Returns NULL if the revision is no longer kept, or has not been published. */
const Snapshot *timeline_at(Timeline *timeline, uint64_t revision);

uint64_t timeline_revision(const Timeline *timeline);
uint64_t timeline_oldest(const Timeline *timeline);

/* Only the editor's thread calls these. timeline_publish() takes its own reference to the snapshot,
 * which must be of the next revision. */
void timeline_publish(Timeline *timeline, const Snapshot *snapshot);
void timeline_expire(Timeline *timeline);

/* Like timeline_publish(), but for any later revision. Every earlier snapshot expires. */
void timeline_jump(Timeline *timeline, const Snapshot *snapshot);
