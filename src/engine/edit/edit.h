/* An edit: the request, its outcome, and its state on the way through the editor. The submitter
 * owns it, but lends it to the editor's thread from submission until `ended` is called. */
#pragma once

#include "engine/edit/draft.h"
#include "engine/edit/follower.h"
#include "engine/jobs/fair.h"

/* A revert that is too large for one revision goes in several parts. The last has the id, and its
 * result is that of them all. */
typedef struct EditPart {
    VolumeChange earlier; /* the sum of the parts before */
    VolumeChange own;     /* set by the editor */
    bool is_last_of_several;
} EditPart;

typedef struct Edit {
    EditRequest request;

    /* The request as the log keeps it, in MessagePack. Equal requests must give equal bytes. */
    Bytes brushes; /* a list, which is empty for a revert */
    Bytes options; /* a map of the other arguments, or no bytes if there are none */

    Bytes id, tag;                    /* a dry run ignores them */
    EditPart *part;                   /* set by world_revert() */
    void (*ended)(struct Edit *edit); /* called on the submitter's thread */

    /* The outcome. Free it with edit_free(). */
    Error error;
    uint64_t revision;              /* of a dry run, the one that it was tried on */
    bool is_repeat;                 /* the id was applied before, and this is the earlier result */
    Buffer volumes, pieces, totals; /* as in LogEntry */
    Buffer debris;                  /* `pieces` with their meshes, unless this is a repeat */
    atomic_size_t piece_bytes; /* the memory of its pieces; any thread may read it at any time */

    /* Only the editor uses the rest. */
    FairQueue *queue;
    struct cds_list_head link;
    bool started;
    bool is_known_new;    /* a search of the log has ruled out an earlier edit with this id */
    bool rests_on_drafts; /* it has no draft, but its outcome is from those of its batch */
    Draft *draft;
    RevisionEvent *event;
} Edit;

void edit_free(Edit *edit);

/* The pairs `removed` and `added` of its reply. */
Bytes edit_reply_volumes(const Edit *edit);

/* The list `pieces` of its reply, or no bytes if it has none. */
Bytes edit_reply_pieces(const Edit *edit);

/* Drafts the edit on a snapshot, and sets the outcome that it will have if it is written. Returns
 * false on failure. */
bool edit_draft(Edit *edit, const Snapshot *base, DraftTools *tools);
void edit_discard_draft(Edit *edit);

/* Returns the log entry of a drafted edit. The entry borrows from the edit. */
LogEntry edit_entry(const Edit *edit, int64_t time);

/* Gives an edit the result of the earlier entry with its id, or a conflict if their requests
 * differ. The visitor's context is the Edit. */
LogVisitor edit_repeat;

bool edit_has_id(const Edit *edit, Bytes id);
