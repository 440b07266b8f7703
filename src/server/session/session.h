/* One connection as the protocol sees it: who the client is, and what it has under way.
 * Loop thread only. */
#pragma once

#include "server/session/service.h"
#include "server/session/subscription.h"

/* Requests that were not answered at once. See task.h. */
typedef struct Tasks {
    struct cds_list_head all;
    size_t count, bytes;
    size_t loading_count;        /* chunks that the workers have */
    struct cds_list_head queued; /* chunks that wait to go to them */
    size_t queued_count;
} Tasks;

typedef struct Session {
    Connection connection;
    Service *service;

    Role role;
    bool has_token, is_local;
    Account account;
    size_t work_bytes; /* see quota.h */

    Tasks tasks;
    Subscriptions subscriptions;

    int64_t heartbeat_interval, heartbeat_at; /* the interval is 0 unless the client has asked */
    Backup backup;                            /* being fetched, unless its fd is −1 */
} Session;

static inline Session *session_of(const Connection *connection)
{
    return CONTAINER_OF(connection, Session, connection);
}

/* NULL when out of memory. */
Session *session_create(Service *service);
void session_destroy(Session *session);

/* Gives it the anonymous role, once its connection is open. */
void session_open(Session *session);

/* For a token that it has shown. It ends the subscriptions that the role may not have. */
void session_grant(Session *session, Role role);

/* For a token that has been changed. */
void session_revoke(Session *session);

/* Sets how often it is sent a heartbeat; 0 for never. */
void session_set_heartbeat(Session *session, int64_t interval);

/* Call it every SWEEP_MS. */
void session_send_heartbeat_if_due(Session *session);
