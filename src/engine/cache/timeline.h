/* The latest snapshot, and those of the recent past, published through RCU.
 *
 * One thread, the writer, publishes and expires. Any thread that may use the cache may take a
 * snapshot, and never waits to. */
#pragma once

#include "engine/ground/snapshot.h"

typedef struct Timeline Timeline;

/* Takes the snapshot, also when it fails for want of memory and returns NULL. An older snapshot is
 * kept for `window` nanoseconds after it was replaced, while those kept take at most `budget`. */
Timeline *timeline_create(const Snapshot *first, int64_t window, size_t budget);
void timeline_destroy(Timeline *timeline);

/* The caller holds what these return. */
const Snapshot *timeline_latest(Timeline *timeline);

/* NULL if it is not kept, or is still to come. */
const Snapshot *timeline_at(Timeline *timeline, uint64_t revision);

uint64_t timeline_revision(const Timeline *timeline);
uint64_t timeline_oldest(const Timeline *timeline);

/* The writer's. Publishing holds the snapshot, which must be of the next revision. */
void timeline_publish(Timeline *timeline, const Snapshot *snapshot);
void timeline_expire(Timeline *timeline);
