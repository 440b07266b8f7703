/* The latest edits, and how far each view has been checked against them.
 *
 * A view is kilometres wide, and most digs in it are too small for its coarse chunks to show. So
 * each edit is checked against each view's plan, and only one that touches the plan calls for a
 * step. All of this belongs to the thread that owns the world. */
#pragma once

#include "engine/cache/timeline.h"
#include "engine/edit/follower.h"
#include "engine/view/plan.h"

enum {
    RECENT_EDITS = 1024
};

typedef struct RecentEdit {
    Extent written;
    bool adds_solid;
    bool has_chunks; /* the fields below have been set */
    AffectedChunks chunks;
    int top_lod; /* see affected_top_lod() */
} RecentEdit;

typedef struct RecentEdits {
    uint64_t revision; /* of the latest */
    uint64_t reloaded; /* the revision of the last reload; the ring has no edit up to it */
    RecentEdit edits[RECENT_EDITS]; /* by revision, in a ring */
} RecentEdits;

/* Requires the next revision, unless it is a reload. */
void recent_add(RecentEdits *recent, const RevisionEvent *event);

/* How far one view has been checked against the edits, and what they need of it. */
typedef struct EditCursor {
    uint64_t checked;    /* the last revision that the plan was checked against */
    uint64_t planned;    /* the revision of the last step */
    Extent edited;       /* by the edits that have touched the plan since that step began */
    Extent added;        /* by all the edits since then that have added solid */
    bool is_outdated;    /* another edit came within its scope, and changed only the revision */
    int64_t quiet_until; /* when such an edit may next have a step */
} EditCursor;

EditCursor cursor_at_latest(const RecentEdits *recent);

/* Checks a plan against the edits up to the latest, which the snapshot must include. `scope` is
 * that of the plan's last step. */
void cursor_advance(EditCursor *cursor, RecentEdits *recent, Plan *plan, Extent scope,
                    const Snapshot *snapshot);

bool cursor_needs_step(const EditCursor *cursor);

/* Returns the snapshot for a new step, held, and takes the cursor's two extents.
 * Requires that the cursor is at the latest edit. */
const Snapshot *cursor_begin_step(EditCursor *cursor, Timeline *timeline, Extent *edited,
                                  Extent *added);
