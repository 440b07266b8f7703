/* One connection as the protocol sees it: who the client is, and what it has under way.
 * Loop thread only. */
#pragma once

#include "server/session/jwt.h"
#include "server/session/service.h"
#include "server/session/subscription.h"

/* Requests that were not answered at once. See task.h. */
typedef struct Tasks {
    struct cds_list_head all;
    size_t count, bytes;
    size_t loading_count;        /* chunks that the workers have */
    struct cds_list_head queued; /* chunks that wait to go to them */
    size_t queued_count;
    struct cds_list_head growing; /* those that are measured as they go */
    int64_t measured_at;
} Tasks;

/* Where a session has its role from. */
typedef enum Credential {
    CREDENTIAL_NONE,
    CREDENTIAL_ROLE_TOKEN,
    CREDENTIAL_PLAYER_TOKEN,
} Credential;

typedef struct Session {
    Connection connection;
    Service *service;

    /* Who it is. access.h decides these. */
    Role role;
    Credential credential;
    Claims claims; /* without a player's token, only its bounds are set */
    bool is_local, is_forwarded;
    int64_t surplus_since; /* when it came, if there was no room for one more guest; else 0 */

    /* What it spends. */
    Tenant *tenant; /* its player, or else `own` */
    Tenant own;
    struct cds_list_head tenant_link;
    Charge charge;                    /* all of it */
    size_t buffer_bytes, fixed_bytes; /* its connection's part, as last measured */
    size_t view_count;                /* its part of the tenant's */
    size_t load_count;                /* updates of its views that the workers are making */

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

/* A guest is any session with a role, other than a backend's. There is a limit on their number. */
static inline bool session_is_guest(const Session *session)
{
    return session->role != ROLE_NONE && session->tenant->tier == TIER_PLAYER;
}

/* Gives it a role, and moves all that it spends to the tenant: a player, the stand-in for closed
 * sessions, or with NULL its own. */
void session_become(Session *session, Role role, Credential credential, Tenant *tenant);

/* Sets the charge of one thing that the session holds. */
void session_charge(Session *session, Charge *charge, Charge after);

/* Charges it for what its connection holds now. */
void session_measure(Session *session);

/* Sets how often it is sent a heartbeat; 0 for never. */
void session_set_heartbeat(Session *session, int64_t interval);

/* Call it every SWEEP_MS. */
void session_send_heartbeat_if_due(Session *session);
