/* What the daemon answers over HTTP: the viewer, /healthz, /metrics, and the WebSocket at /rpc.
 * Loop thread only. */
#pragma once

#include "server/session/service.h"

/* Appends the response, and returns whether it has begun a WebSocket. `local` is the address that
 * the request reached. */
bool site_respond(const Service *service, const HttpRequest *request,
                  const struct sockaddr_storage *local, Buffer *out);
