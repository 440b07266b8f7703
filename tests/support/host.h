/* A whole daemon on the test's own thread, reached over loopback. Every client may edit. */
#pragma once

#include "server/server.h"

/* Starts a daemon from a config's text. Only one may be open at a time. */
Server *host_open(const char *text);
void host_close(Server *server);

/* Sends the bytes on a new connection, ends its sending side, and runs the daemon until that has
 * closed it, or for `patience` at most. Returns the size of the reply, which is cut to fit. */
size_t host_exchange(Server *server, Bytes request, uint8_t *reply, size_t room, int64_t patience);

/* The sum of all that is charged to clients, which is 0 once they have left. */
size_t host_bytes_held(Server *server);
