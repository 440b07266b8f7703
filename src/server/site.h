/* What the daemon answers over HTTP: the viewer, /healthz, /metrics, and the WebSocket at /rpc.
 * Loop thread only. */
#pragma once

#include "server/session/session.h"

/* Appends the response, and returns whether it has begun a WebSocket. */
bool site_respond(const Session *session, const HttpRequest *request, Buffer *out);
