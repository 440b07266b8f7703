#include "engine/view/recent.h"

/* The least time between two steps that change nothing but the revision. */
#define QUIET_TIME SECOND

static const Extent everywhere = {{-WORLD_CELLS, -WORLD_CELLS, -WORLD_CELLS},
                                  {WORLD_CELLS, WORLD_CELLS, WORLD_CELLS}};

void recent_add(RecentEdits *recent, const RevisionEvent *event)
{
    RecentEdit *edit = &recent->edits[event->revision % RECENT_EDITS];
    recent->revision = event->revision;
    recent->reloaded = event->is_reload ? event->revision : recent->reloaded;
    edit->has_chunks = false;
    edit->adds_solid = event->adds_solid;
    edit->written = NO_EXTENT;
    for (size_t i = 0; i < event->count; i++)
        edit->written = extent_join(edit->written, event->written[i]);
}

EditCursor cursor_at_latest(const RecentEdits *recent)
{
    return (EditCursor){.checked = recent->revision, .edited = NO_EXTENT, .added = NO_EXTENT};
}

/* This is put off until a view needs it, since in a fleet most edits are far from every view. */
static void find_chunks(RecentEdit *edit, const Snapshot *snapshot, uint64_t revision)
{
    edit->chunks = affected_chunks(edit->written);
    edit->top_lod = affected_top_lod(&edit->chunks, snapshot, revision);
    edit->has_chunks = true;
}

void cursor_advance(EditCursor *cursor, RecentEdits *recent, Plan *plan, Extent scope,
                    const Snapshot *snapshot)
{
    if (recent->revision - cursor->checked > RECENT_EDITS || cursor->checked < recent->reloaded) {
        cursor->edited = cursor->added = everywhere;
        cursor->checked = recent->revision;
    }
    while (cursor->checked < recent->revision) {
        RecentEdit *edit = &recent->edits[++cursor->checked % RECENT_EDITS];
        if (edit->adds_solid)
            cursor->added = extent_join(cursor->added, edit->written);
        if (!extent_overlaps(edit->written, scope))
            continue;
        if (!edit->has_chunks)
            find_chunks(edit, snapshot, cursor->checked);
        if (plan_is_touched(plan, snapshot, &edit->chunks, edit->top_lod))
            cursor->edited = extent_join(cursor->edited, edit->written);
        else
            cursor->is_outdated = true;
    }
}

bool cursor_needs_step(const EditCursor *cursor)
{
    return !extent_is_empty(cursor->edited) ||
           (cursor->is_outdated && clock_now() >= cursor->quiet_until);
}

const Snapshot *cursor_begin_step(EditCursor *cursor, Timeline *timeline, Extent *edited,
                                  Extent *added)
{
    const Snapshot *snapshot = timeline_at(timeline, MAX(cursor->checked, cursor->planned));
    /* If that one has expired, the latest has edits that the plan was not checked against. */
    *edited = snapshot ? cursor->edited : everywhere;
    *added = snapshot ? cursor->added : everywhere;
    if (!snapshot)
        snapshot = timeline_latest(timeline);
    cursor->planned = snapshot->revision;
    if (cursor->is_outdated)
        cursor->quiet_until = clock_now() + QUIET_TIME;
    cursor->edited = cursor->added = NO_EXTENT;
    cursor->is_outdated = false;
    return snapshot;
}
