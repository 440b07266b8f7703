/* An edit: what is asked for, its outcome, and its state on the way through the editor. */
#pragma once

#include "engine/edit/draft.h"
#include "engine/edit/follower.h"

/* Its submitter owns it, and must not touch it from then until `ended`. */
typedef struct Edit {
    const Brush *brushes;
    size_t brush_count;
    Bytes encoded; /* the brushes as the log keeps them: equal ones give equal bytes */
    Bytes id, tag;
    void (*ended)(struct Edit *edit); /* on the submitter's thread */

    /* The outcome. Free it with edit_free(). */
    Error error;
    uint64_t revision;
    bool is_repeat; /* its id had been applied, and this is that first result */
    Buffer volumes; /* as in LogEntry */

    /* The editor's own. */
    struct cds_list_head link;
    bool started;
    bool is_known_new;  /* the log was searched for its id */
    bool repeats_draft; /* an earlier edit in its batch has that id */
    Draft *draft;
    RevisionEvent *event;
} Edit;

void edit_free(Edit *edit);

/* Drafts it on a snapshot, and sets its outcome as if it will be stored. False on failure. */
bool edit_draft(Edit *edit, const Snapshot *base, Scratch *scratch, BrickSource source,
                const Materials *materials);
void edit_discard_draft(Edit *edit);

/* The log entry of an edit that has a draft. It borrows from the edit. */
LogEntry edit_entry(const Edit *edit, int64_t time);

/* Gives it the result of the entry that has its id, or a conflict. `edit` is an Edit. */
LogVisitor edit_repeat;

bool edit_has_id(const Edit *edit, Bytes id);
