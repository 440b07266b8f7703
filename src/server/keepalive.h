/* Keeps a quiet connection open through proxies, and shows each end that the other is there.
 * Loop thread only. */
#pragma once

#include "server/connection.h"

/* For every sweep: sends a ping or a heartbeat if one is due, or closes the connection if its peer
 * is dead. */
void keepalive_tend(Connection *connection);
