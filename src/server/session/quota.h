/* Bounds the memory that all sessions' work can hold: requests in flight, views and watches.
 * That has half of `client_memory`, and when it is short, new work is refused. Loop thread only. */
#pragma once

#include "server/session/session.h"

/* False, with `busy`, if the session may not start more work now. */
bool quota_admit(const Session *session, Error *error);

/* For work whose size goes from `before` to `after`. */
void quota_charge(Session *session, size_t before, size_t after);

/* Whether there is room for work that could as well be left unread. */
bool quota_has_plenty(const Service *service);

bool quota_is_spent(const Service *service);
