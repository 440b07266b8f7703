/* Keeps all connections' buffers within their budget. Bytes on their way in or out cannot be
 * refused, so when memory is short, a connection that is sitting on some is closed.
 * Loop thread only. */
#pragma once

#include "server/net/connection.h"

/* For after a connection's turn. It may close any connection. */
void connection_count_buffers(Connection *connection);
