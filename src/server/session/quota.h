/* Shares `client_memory` and the daemon's connections between tenants.
 *
 * New work is admitted by what it is expected to grow to. What has been admitted is judged by what
 * it really holds. Either way, when memory is short, the tenant that has the most gives way.
 * docs/limits.md has the rules as users see them. Loop thread only. */
#pragma once

#include "server/session/session.h"

/* A request is soon over, so it is still admitted when a subscription no longer is. */
typedef enum WorkKind {
    WORK_SUBSCRIPTION,
    WORK_REQUEST,
    WORK_KIND_COUNT
} WorkKind;

/* Returns whether the session may reserve that many more bytes, and otherwise fails with `busy`.
 * It may close another tenant's connection to make room. */
bool quota_admit(Session *session, WorkKind kind, size_t bytes, Error *error);

/* For the end of a turn: closes connections, perhaps this one, until what is held fits. */
void quota_enforce(Service *service);

/* Whether there is room for work that could as well be left unread. */
bool quota_has_plenty(const Service *service);

/* How many bytes of chunks one more update of a view may gather, of those that it wants. */
size_t quota_room_to_load(const Service *service, size_t wanted);

/* How many guests there may be. The rest of the connections are kept for backends. */
size_t quota_guest_limit(const Service *service);

/* Returns whether there is a place for one more guest. `player` is whose it is, or NULL. It may
 * close a connection of a player who has many. */
bool quota_admit_guest(Service *service, const Tenant *player);
