/* The thread that applies edits, in the order they come, and is the store's only writer.
 * One thread, the owner, submits edits and collects them. */
#pragma once

#include "jobs/batch.h"
#include "jobs/thread.h"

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

/* Hands over each edit that has ended, the applied ones in the order of their revisions. */
void editor_collect(Editor *editor, void (*receive)(Edit *edit));

const BatchStats *editor_stats(const Editor *editor);
