/* Tells watches and views of edits. Loop thread only.
 *
 * A view's scope is kilometres wide, and most digs in it are too small for its coarse chunks to
 * show. So the loop checks an edit against each plan, and only one that it touches gets a step. */
#pragma once

#include "server/stream.h"

/* For editor_collect(): `context` is the Server. */
void news_announce(void *context, const RevisionEvent *notice);

/* Must follow that, before any view moves on. One pass over the views serves all the edits that
 * came together, so a busy loop spends less on each. */
void news_spread(Server *server);

/* Checks the plan against the edits that came while a job had it. */
void view_hear_news(View *view);

/* Whether edits call for a step now. */
bool view_has_news(const View *view);

/* Sets the `snapshot` and the `step_edited` of a step that begins. */
void view_take_news(View *view);
