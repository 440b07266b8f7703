/* Publishes the revisions that other daemons add to a shared store, and knows whether this one is
 * keeping up. With a store of its own it does nothing. It belongs to the editor's thread. */
#pragma once

#include <urcu/list.h>

#include "cache/timeline.h"
#include "jobs/thread.h"

/* That a revision was published. One allocation. */
typedef struct Notice {
    struct cds_list_head link;
    uint64_t revision;
    size_t count;
    Extent written[];
} Notice;

/* NULL when out of memory. */
Notice *notice_create(uint64_t revision, Bytes written);

/* Takes each notice, in the order of their revisions. The notifier is told after a catch-up; a
 * batch's own notices are collected with its edits. */
typedef struct Herald {
    void (*announce)(void *context, Notice *notice);
    void *context;
    Notifier notifier;
} Herald;

typedef struct Follower {
    Store *store;       /* borrowed */
    Timeline *timeline; /* borrowed */
    Herald herald;
    bool has_news;
    Error trouble; /* why the last try failed, if it did */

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
