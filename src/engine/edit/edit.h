/* An edit: the request, its outcome, and its state on the way through the editor. The submitter
 * owns it, but lends it to the editor's thread from submission until `ended` is called. */
#pragma once

#include "engine/edit/draft.h"
#include "engine/edit/follower.h"
#include "engine/jobs/fair.h"

typedef struct Edit {
    const Brush *brushes;
    size_t brush_count;
    Bytes encoded; /* the brushes as the log keeps them: equal ones give equal bytes */
    Bytes id, tag;
    void (*ended)(struct Edit *edit); /* called on the submitter's thread */

    /* The outcome. Free it with edit_free(). */
    Error error;
    uint64_t revision;
    bool is_repeat; /* the id was applied before, and this is the earlier result */
    Buffer volumes; /* as in LogEntry */

    /* Only the editor uses the rest. */
    FairQueue *queue;
    struct cds_list_head link;
    bool started;
    bool is_known_new;  /* a search of the log has ruled out an earlier edit with this id */
    bool repeats_draft; /* an earlier edit in the same batch has this id */
    Draft *draft;
    RevisionEvent *event;
} Edit;

void edit_free(Edit *edit);

/* Drafts the edit on a snapshot, and sets the outcome that it will have if it is written. Returns
 * false on failure. */
bool edit_draft(Edit *edit, const Snapshot *base, Scratch *scratch, BrickSource source,
                const Materials *materials);
void edit_discard_draft(Edit *edit);

/* Returns the log entry of a drafted edit. The entry borrows from the edit. */
LogEntry edit_entry(const Edit *edit, int64_t time);

/* Gives an edit the result of the earlier entry with its id, or a conflict if their brushes differ.
 * The visitor's context is the Edit. */
LogVisitor edit_repeat;

bool edit_has_id(const Edit *edit, Bytes id);
