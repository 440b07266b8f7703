/* A watch hears of the edits that write in a box. world.h has the rules for threads.
 * Lengths are level-0 cells. */
#pragma once

#include "engine/read.h"

/* One revision, or several merged into one. */
typedef struct Change {
    uint64_t revision; /* the last */
    Extent written;    /* around every sample that they wrote */
} Change;

/* The caller owns it, and sets the first three fields. */
typedef struct Watch {
    Box box;
    uint64_t since; /* it hears of the revisions after this one */

    /* There is a change to take. One that is left is merged with the next. */
    void (*changed)(struct Watch *watch);

    Change pending;
    struct cds_list_head link;
} Watch;

/* Requires a `since` of world_revision() or later. For earlier changes, see below. */
void world_watch(World *world, Watch *watch);
void watch_end(Watch *watch);

bool watch_has_change(const Watch *watch);

/* Requires that it has one. */
Change watch_take_change(Watch *watch);

/* The changes in a box between two revisions, from the log. */
typedef struct PastChanges {
    Box box;
    uint64_t scanned, until; /* after the first, and up to the second */
    size_t limit;            /* past this many, the last takes in the rest */
    Buffer changes;          /* of Change; the caller frees it */
} PastChanges;

/* For the `run` of a read that uses the store. */
Outcome watch_read_past(PastChanges *past, Read *read, int64_t deadline);

/* Around every sample that an edit wrote, if it wrote any within the box; and otherwise empty. */
Extent entry_written_if_in(const LogEntry *entry, Box box);
