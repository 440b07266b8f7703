#include "server/session/session.h"

#include <stdlib.h>
#include <unistd.h>

#include "server/limits.h"
#include "wire/messages.gen.h"

Session *session_create(Service *service)
{
    Session *session = calloc(1, sizeof *session);
    if (!session)
        return NULL;
    session->service = service;
    session->backup.fd = -1;
    account_init(&session->account);
    CDS_INIT_LIST_HEAD(&session->tasks.all);
    CDS_INIT_LIST_HEAD(&session->tasks.queued);
    subscriptions_init(&session->subscriptions, &session->connection);
    return session;
}

void session_destroy(Session *session)
{
    if (session->backup.fd >= 0)
        close(session->backup.fd);
    free(session);
}

static void set_role(Session *session, Role role, bool has_token)
{
    session->role = role;
    session->has_token = has_token;
    /* Behind a balancer everyone may look local, and that is when anonymous is none. */
    const bool is_trusted = has_token || (session->is_local && role != ROLE_NONE);
    const size_t untrusted = role == ROLE_NONE ? STRANGER_MESSAGE_BYTES : GUEST_MESSAGE_BYTES;
    const FrameLimits limits = {is_trusted ? MAX_MESSAGE_BYTES : untrusted, MAX_MESSAGE_ELEMENTS};
    connection_set_trust(&session->connection, limits, role == ROLE_NONE);
}

void session_open(Session *session)
{
    session->is_local = connection_is_local(&session->connection);
    set_role(session, session->service->anonymous, false);
}

void session_grant(Session *session, Role role)
{
    set_role(session, role, true);
    subscriptions_end_above(&session->subscriptions, session->role);
}

void session_revoke(Session *session)
{
    set_role(session, session->service->anonymous, false);
    /* To end them in silence would leave the client with stale terrain. */
    if (subscriptions_end_above(&session->subscriptions, session->role))
        connection_close(&session->connection, CLOSE_TOKEN);
}

void session_set_heartbeat(Session *session, int64_t interval)
{
    session->heartbeat_interval = interval;
    session->heartbeat_at = clock_now();
    connection_set_probed(&session->connection, interval > 0);
}

void session_send_heartbeat_if_due(Session *session)
{
    Connection *connection = &session->connection;
    if (connection->is_closing || !session->heartbeat_interval)
        return;
    /* It is due if the next sweep would be too late. */
    const int64_t now = clock_now();
    if (now + SWEEP_MS * MILLISECOND <= session->heartbeat_at + session->heartbeat_interval)
        return;
    session->heartbeat_at = now;
    /* Bytes that wait to be sent will do as a sign of life. More would only pile up behind them. */
    if (connection_is_quiet(connection)) {
        wire_notify_heartbeat(&connection->output);
        connection_wake(connection);
    }
}
