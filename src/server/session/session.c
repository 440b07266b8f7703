#include "server/session/session.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/allocation.h"
#include "server/limits.h"
#include "wire/messages.gen.h"

static void join(Session *session, Tenant *tenant)
{
    Service *service = session->service;
    session->tenant = tenant;
    cds_list_add_tail(&session->tenant_link, &tenant->sessions);
    tenant->session_count++;
    tenant->view_count += session->view_count;
    tenant_charge(&service->tenants, tenant, (Charge){0}, session->charge);
    service->guest_count += session_is_guest(session);
}

static void leave(Session *session)
{
    Service *service = session->service;
    Tenant *tenant = session->tenant;
    service->guest_count -= session_is_guest(session);
    tenant_charge(&service->tenants, tenant, session->charge, (Charge){0});
    tenant->view_count -= session->view_count;
    tenant->session_count--;
    cds_list_del(&session->tenant_link);
}

Session *session_create(Service *service)
{
    Session *session = calloc(1, sizeof *session);
    if (!session)
        return NULL;
    session->service = service;
    session->claims.bounds = NO_BOUNDS;
    session->backup.fd = -1;
    CDS_INIT_LIST_HEAD(&session->tasks.all);
    CDS_INIT_LIST_HEAD(&session->tasks.queued);
    CDS_INIT_LIST_HEAD(&session->tasks.growing);
    subscriptions_init(&session->subscriptions, &session->connection);
    tenant_init(&session->own, TIER_PLAYER);
    join(session, &session->own);
    session_measure(session);
    return session;
}

void session_destroy(Session *session)
{
    leave(session);
    session->service->buffer_bytes -= session->buffer_bytes;
    session->service->fixed_bytes -= session->fixed_bytes;
    if (session->backup.fd >= 0)
        close(session->backup.fd);
    free(session);
}

static Tier tier_of(Role role, Credential credential)
{
    if (role == ROLE_EDIT)
        return TIER_EDITOR;
    return role == ROLE_READ && credential == CREDENTIAL_ROLE_TOKEN ? TIER_READER : TIER_PLAYER;
}

void session_become(Session *session, Role role, Credential credential, Tenant *tenant)
{
    leave(session);
    session->role = role;
    session->credential = credential;
    session->own.tier = tier_of(role, credential);
    join(session, tenant ? tenant : &session->own);
}

void session_charge(Session *session, Charge *charge, Charge after)
{
    charge_replace(&session->charge, *charge, after);
    tenant_charge(&session->service->tenants, session->tenant, *charge, after);
    *charge = after;
}

void session_measure(Session *session)
{
    Service *service = session->service;
    const size_t buffers = connection_buffer_bytes(&session->connection);
    const size_t fixed = allocation_size(session) + connection_fixed_bytes(&session->connection);
    Charge charge = charge_of(session->buffer_bytes + session->fixed_bytes, 0);
    session_charge(session, &charge, charge_of(buffers + fixed, 0));
    service->buffer_bytes += buffers - session->buffer_bytes;
    service->fixed_bytes += fixed - session->fixed_bytes;
    session->buffer_bytes = buffers;
    session->fixed_bytes = fixed;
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
