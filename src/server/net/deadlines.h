/* Closes connections that have stopped, and keeps quiet WebSockets open through proxies.
 * Loop thread only. */
#pragma once

#include "server/net/connection.h"

/* Call it a few times a second. */
void connection_check_deadlines(Connection *connection);
