/* Carries a view's updates to its client, at the pace that the client takes them.
 * Loop thread only. */
#pragma once

#include "engine/view.h"
#include "server/session/session.h"

typedef struct Stream Stream;

/* The session's view with this id, or else a new one. NULL on failure. */
Stream *stream_find_or_create(Session *session, int64_t id, Error *error);

/* Moves the view. It takes `held` unless that is NULL: see view_set_held(). */
void stream_request(Stream *stream, const ViewRequest *request, const Buffer *held);
