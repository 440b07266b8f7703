/* A watch reports the edits that write in a box. world.h has the rules for threads. Lengths are in
 * level-0 cells. */
#pragma once

#include "engine/log.h"

/* A change is one revision, or several merged into one. */
typedef struct Change {
    uint64_t revision; /* the last one that was merged */
    Extent written;    /* bounds every sample that the edits wrote */
} Change;

/* The caller owns a Watch, and sets its first three fields. */
typedef struct Watch {
    Box box;
    uint64_t since; /* only later revisions are reported */

    /* Called when there is a change to take. A change that is not taken is merged with the next. */
    void (*changed)(struct Watch *watch);

    Change pending;
    struct cds_list_head link;
} Watch;

/* Starts a watch. `since` must be world_revision() or later; watch_read_past() finds earlier
 * changes. */
void world_watch(World *world, Watch *watch);
void watch_end(Watch *watch);

bool watch_has_change(const Watch *watch);

/* Requires watch_has_change(). */
Change watch_take_change(Watch *watch);

/* The changes in a box between two revisions, from the log. If any of those revisions has been
 * pruned, there is one change, which is the whole box. */
typedef struct PastChanges {
    Box box;
    uint64_t scanned, until; /* revisions after `scanned`, up to `until`, remain */
    size_t limit;            /* any further changes are merged into the last */
    Buffer changes;          /* of Change; the caller frees it */
} PastChanges;

/* Reads some of the past changes. Call it from the `run` of a read that uses the store. */
Outcome watch_read_past(PastChanges *past, Read *read, int64_t deadline);
