/* Boxes whose edits a client is told of. Loop thread only. */
#pragma once

#include "server/connection.h"

/* Tells each watch that the edit touches, or holds the news for one that cannot take it yet. */
void watches_announce(Server *server, const LogEntry *edit);

/* Sends what was held, merged, if the connection has room. */
void watches_flush(Connection *connection);

void watches_end_all(Connection *connection);
