/* What the daemon answers over HTTP, and to whom. Loop thread only. */
#pragma once

#include "server/server.h"
#include "server/web/http.h"

/* Appends the response, and returns whether the connection is now a WebSocket. Otherwise it is to
 * be closed. `local` is the address that the client reached. */
bool site_respond(const Server *server, const HttpRequest *request,
                  const struct sockaddr_storage *local, Buffer *out);

/* For bytes that are not a request. */
void site_refuse(FrameStatus status, Buffer *out);
