/* The thread that applies edits, taking their queues in turn, and follows those of other daemons.
 * One thread, the owner, submits edits and collects them. */
#pragma once

#include "base/thread.h"
#include "engine/edit/batch.h"

typedef struct Editor Editor;

/* The notifier is told when there is something to collect. NULL on failure. */
Editor *editor_start(const BatchSettings *settings, Notifier notifier, Error *error);

/* Requires that every edit has been collected. Accepts NULL. */
void editor_stop(Editor *editor);

/* Requires an edit whose outcome is all zeros. The queue must last until it has ended. */
void editor_submit(Editor *editor, FairQueue *queue, Edit *edit);

/* Ends an edit with `cancelled`, unless it has started. It must still be collected. */
bool editor_withdraw(Editor *editor, Edit *edit);

/* Calls `published` for each new revision in order, and then `ended` of each edit that has. */
void editor_collect(Editor *editor, void (*published)(void *context, const RevisionEvent *event),
                    void *context);

typedef struct EditorStats {
    size_t pending;   /* submitted and not yet collected */
    uint64_t applied; /* not counting repeats */
    uint64_t transactions, conflicts, failures;
    uint64_t bricks_read, bricks_written;
    uint64_t revisions_followed;
} EditorStats;

EditorStats editor_stats(const Editor *editor);

/* Why it cannot store or follow edits, or NULL. */
const char *editor_problem(const Editor *editor);
