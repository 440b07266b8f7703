/* The follower publishes the revisions that other daemons add to a shared store, and tracks whether
 * this daemon is keeping up. It does nothing if the store is not shared. A Batch owns it, and it
 * runs on the editor's thread. */
#pragma once

#include <urcu/list.h>

#include "base/thread.h"
#include "engine/cache/timeline.h"

/* Reports that a revision was published, and which level-0 samples it wrote. Free it with
 * free(). */
typedef struct RevisionEvent {
    struct cds_list_head link;
    uint64_t revision;
    bool is_reload; /* revisions were skipped, and they may have written anywhere */
    bool adds_solid;
    size_t count;
    Extent written[];
} RevisionEvent;

/* The bytes are as in a LogEntry. Returns NULL when out of memory. */
RevisionEvent *revision_event_create(uint64_t revision, Bytes written, Bytes volumes);

/* `announce` takes ownership of each event, in order of revision. The notifier is told only after a
 * catch-up, because a batch's own events are collected with its edits. */
typedef struct RevisionListener {
    void (*announce)(void *context, RevisionEvent *event);
    void *context;
    Notifier notifier;
} RevisionListener;

typedef struct Follower {
    Store *store;       /* borrowed */
    Timeline *timeline; /* borrowed */
    RevisionListener listener;
    bool is_notified; /* the store may have revisions that this daemon lacks */
    bool met_gap;     /* the log lacks the next revision, and has a later one */
    Error error;      /* why the last catch-up failed, if it did */

    /* Any thread may read these. */
    atomic_bool is_cut_off;
    _Atomic int64_t current_at; /* when this daemon last knew that it had every revision */
    atomic_uint_fast64_t revisions;
} Follower;

/* Whether it is time to catch up, because a notification has come or a poll is due. */
bool follower_is_due(Follower *follower);

/* Publishes the log's new revisions. If the next has been pruned, it reloads: it reads the index of
 * bricks anew, and publishes only the latest revision. On failure it sets the follower's `error`.
 */
bool follower_catch_up(Follower *follower);

/* Whether the last catch-up failed, or none has succeeded for STORE_WAIT_MS. Any thread may ask. */
bool follower_is_behind(const Follower *follower);
