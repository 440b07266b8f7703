/* Carries a view's updates to its client, at the pace that the client takes them.
 * Loop thread only. */
#pragma once

#include "engine/view.h"
#include "server/session/session.h"

/* Moves the session's view with this id, or starts one. It takes `held` unless that is NULL, also
 * on failure: see view_set_held(). With `restarts`, a new view takes the old one's place. On
 * failure the view stays as it was. */
bool stream_request(Session *session, int64_t id, const ViewRequest *request, bool restarts,
                    Buffer *held, Error *error);

/* For a session whose bounds have changed: rests each view that is now outside them. */
void streams_apply_bounds(Session *session);
