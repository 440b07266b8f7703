/* The thread that applies edits, in the order they come, and follows those of other daemons.
 * One thread, the owner, submits edits and collects them. */
#pragma once

#include "base/thread.h"
#include "engine/edit/batch.h"

typedef struct Editor Editor;

/* See batch_init(). NULL on failure. */
Editor *editor_start(const BatchSettings *settings, const Buffer *obsolete, Notifier notifier,
                     Error *error);

/* Requires that every edit has been collected. Accepts NULL. */
void editor_stop(Editor *editor);

/* Requires an edit whose outcome is all zeros. */
void editor_submit(Editor *editor, Edit *edit);

/* Ends an edit with `cancelled`, unless it has started. It must still be collected. */
bool editor_withdraw(Editor *editor, Edit *edit);

/* Tells of each new revision in order, and then hands over each edit that has ended. */
void editor_collect(Editor *editor, void (*hear)(void *context, const RevisionEvent *event),
                    void (*receive)(Edit *edit), void *context);

/* These are for any thread. */
const BatchStats *editor_stats(const Editor *editor);
uint64_t editor_revisions_followed(const Editor *editor);

/* Why it cannot store or follow edits, or NULL. */
const char *editor_problem(const Editor *editor);
