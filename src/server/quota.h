/* Bounds on the time and memory that all clients together can hold. Loop thread only.
 *
 * Half of `client_memory` is for work: requests in flight, views and watches. When that is short,
 * new work is refused. The other half is for bytes on their way in or out. Those cannot be refused,
 * so when that is short, a connection that is sitting on some is closed. */
#pragma once

#include "server/connection.h"

/* False, with `busy`, if the connection may not start more work now. */
bool quota_admit(const Connection *connection, Error *error);

/* Whether there is room for work that could as well be left unread. */
bool quota_has_plenty(const Server *server);

/* For work whose size goes from `before` to `after`. */
void quota_charge(Connection *connection, size_t before, size_t after);

/* After a turn. It may close any connection. */
void quota_count_buffers(Connection *connection);

/* Closes it if it has been a stranger, or has left a message half sent or unread, for too long. */
void quota_check_deadlines(Connection *connection);
