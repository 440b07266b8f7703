#include "server/session/quota.h"

#include "server/limits.h"

/* In percent of `client_memory`. Each limit is on the sum of a tier and the tiers before it. */
static const struct {
    size_t admit[WORK_KIND_COUNT]; /* on what is reserved */
    size_t close;                  /* on what is held */
} limits[TIER_CLOSED] = {
    [TIER_PLAYER] = {{55, 60}, 65},
    [TIER_READER] = {{70, 75}, 80},
    [TIER_EDITOR] = {{85, 90}, 95},
};

enum {
    LOADING_PERCENT = 5, /* the rest, for the chunks of updates that are being made */
    PLENTY_PERCENT = 6,
    MODEST_CONNECTIONS = 4,
    STALL_WEIGHT = 15,
};

#define FULL_STALL SECOND

static size_t share_of(const Service *service, size_t percent)
{
    return service->config->server.client_bytes / 100 * percent;
}

/* Frees its buffers at once, unless it is in the middle of a message. */
static void close_for_memory(Session *session)
{
    connection_close(&session->connection, CLOSE_MEMORY);
    if (!session->connection.is_in_turn)
        connection_free_buffers(&session->connection);
    session_measure(session);
}

/* Among the tiers up to `last`. Returns NULL if all of them are modest. */
static Tenant *largest_tenant(Tenants *tenants, Tier last)
{
    Tenant *largest = NULL;
    Tenant *each;
    cds_list_for_each_entry (each, &tenants->large, large_link) {
        if (each->tier <= last && (!largest || each->charge.reserved > largest->charge.reserved))
            largest = each;
    }
    return largest;
}

static Session *largest_session(Tenant *tenant)
{
    Session *largest = NULL;
    Session *each;
    cds_list_for_each_entry (each, &tenant->sessions, tenant_link) {
        if (!largest || each->charge.reserved > largest->charge.reserved)
            largest = each;
    }
    return largest;
}

/* Makes the sum of the tiers up to `last` fit, if some tenant has far more than the one who asks.
 */
static bool make_room(Session *session, Tier last, WorkKind kind, size_t bytes)
{
    Service *service = session->service;
    const Tenant *asker = session->tenant;
    while (tenants_sum(&service->tenants, last).reserved + bytes >
           share_of(service, limits[last].admit[kind])) {
        /* An editor's connection may have edits under way, so only an editor may displace it. */
        Tenant *largest =
            largest_tenant(&service->tenants, MIN(last, MAX(asker->tier, TIER_READER)));
        if (!largest || largest->charge.reserved / 2 <= asker->charge.reserved + bytes)
            return false;
        close_for_memory(largest_session(largest));
    }
    return true;
}

bool quota_admit(Session *session, WorkKind kind, size_t bytes, Error *error)
{
    const Tier own = session->tenant->tier;
    for (Tier last = own; last < TIER_CLOSED; last++) {
        if (!make_room(session, last, kind, bytes)) {
            session->service->counters.memory_refusals++;
            return FAIL(error, ERROR_BUSY,
                        "the daemon has all the work that client_memory allows; try again shortly");
        }
    }
    return true;
}

/* What its tenant holds, in which the session's own bytes that are standing still count many
 * times over. So a client that is deaf goes before one that is merely large. */
static double burden_of(const Session *session)
{
    const double stall = (double)MIN(connection_stalled_time(&session->connection), FULL_STALL);
    return (double)session->tenant->charge.held +
           (double)session->buffer_bytes * STALL_WEIGHT * stall / FULL_STALL;
}

/* Among the tiers up to `last`. Where nobody stands out, those who came first are kept. */
static Session *choose_to_close(Service *service, Tier last)
{
    Session *worst = NULL;
    Session *newest = NULL;
    double worst_burden = MODEST_BYTES;
    Connection *connection;
    cds_list_for_each_entry (connection, &service->connections->all, link) {
        Session *each = session_of(connection);
        if (each->tenant->tier > last)
            continue;
        newest = each;
        const double burden = burden_of(each);
        if (burden > worst_burden ||
            (worst && burden == worst_burden && each->charge.held > worst->charge.held)) {
            worst = each;
            worst_burden = burden;
        }
    }
    return worst ? worst : newest;
}

void quota_enforce(Service *service)
{
    for (Tier last = 0; last < TIER_CLOSED; last++) {
        const size_t limit = share_of(service, limits[last].close);
        for (Session *session; tenants_sum(&service->tenants, last).held > limit &&
                               (session = choose_to_close(service, last));)
            close_for_memory(session);
    }
}

bool quota_has_plenty(const Service *service)
{
    return tenants_sum(&service->tenants, TIER_EDITOR).reserved < share_of(service, PLENTY_PERCENT);
}

size_t quota_room_to_load(const Service *service, size_t wanted)
{
    /* Each takes only a part of what is left, so the sum never passes the share. */
    return MIN(wanted, (share_of(service, LOADING_PERCENT) - service->loading_bytes) / 16);
}

static Tenant *player_with_most_connections(Tenants *tenants)
{
    Tenant *most = NULL;
    Tenant *each;
    cds_list_for_each_entry (each, &tenants->players, player_link) {
        if (!most || each->session_count > most->session_count)
            most = each;
    }
    return most;
}

size_t quota_guest_limit(const Service *service)
{
    const size_t all = service->connections->limit;
    return all - MIN(all / 16, MAX_SPARE_CONNECTIONS);
}

bool quota_admit_guest(Service *service, const Tenant *player)
{
    if (service->guest_count < quota_guest_limit(service))
        return true;
    Tenant *most = player_with_most_connections(&service->tenants);
    const size_t own = player ? player->session_count : 0;
    if (!most || most->session_count <= MAX(MODEST_CONNECTIONS, 2 * own))
        return false;
    connection_close(&CONTAINER_OF(most->sessions.prev, Session, tenant_link)->connection,
                     CLOSE_FULL);
    return true;
}
