/* The inside of a World, for this folder's own files and for tests. It belongs to the thread that
 * opened it, except where a part's header says otherwise. */
#pragma once

#include "engine/cache/pager.h"
#include "engine/chunk/chunks.h"
#include "engine/edit/editor.h"
#include "engine/revoker.h"
#include "engine/view/recent.h"
#include "engine/world.h"

struct World {
    WorldSettings settings;
    Notifier notifier;
    StoreHead opened_at;
    size_t index_bytes; /* as it was loaded */

    Store *store; /* the editor's */
    Chunks chunks;
    Timeline *timeline;
    Pager *pager;
    Editor *editor;
    Revoker *revoker;
    Pool *workers;
    Pool *store_thread;    /* for slow work on the store: the log, pruning and backups */
    Store *store_reader;   /* that thread's */
    BrickSet spawn_bricks; /* holds the edits at the config's spawn in memory */

    struct cds_list_head waiting_reads; /* for a revision that is still to come */
    struct cds_list_head views, watches;
    RecentEdits recent;     /* the timeline may be a little ahead of these */
    uint64_t views_told_of; /* the revision at the last views_check_edits() */
};

/* read.c: starts the reads whose revision has come, and fails those that have waited too long. */
void reads_resume_waiting(World *world);

/* spawn.c: reads `spawn_bricks` from the store, before any other thread uses it. */
void spawn_load_bricks(World *world);

/* view.c: checks every view against the edits since the last call, in one pass. */
void views_check_edits(World *world);

/* view.c: wakes the views whose wait is over. */
void views_check_deadlines(World *world);

/* watch.c: tells every watch of one revision. */
void watches_announce(World *world, const RevisionEvent *event);
