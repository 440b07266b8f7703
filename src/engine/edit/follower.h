/* Publishes the revisions that other daemons add to a shared store, and knows whether this one is
 * keeping up. With a store of its own it does nothing. It belongs to the editor's thread. */
#pragma once

#include <urcu/list.h>

#include "base/thread.h"
#include "engine/cache/timeline.h"

/* Says that a revision was published, and which level-0 samples it wrote. One allocation. */
typedef struct RevisionEvent {
    struct cds_list_head link;
    uint64_t revision;
    size_t count;
    Extent written[];
} RevisionEvent;

/* NULL when out of memory. */
RevisionEvent *revision_event_create(uint64_t revision, Bytes written);

/* Takes each event, in the order of their revisions. The notifier is told after a catch-up; a
 * batch's own events are collected with its edits. */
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
    Error trouble;    /* why the last try failed, if it did */

    /* For any thread. */
    atomic_bool is_cut_off;
    _Atomic int64_t current_at; /* when it last knew that it had every revision */
    atomic_uint_fast64_t revisions;
} Follower;

/* Whether there is reason to catch up: it heard of an edit, or has not asked for a while. */
bool follower_is_due(Follower *follower);

/* On failure it sets `trouble`. */
bool follower_catch_up(Follower *follower);

/* Any thread. */
bool follower_is_behind(const Follower *follower);
