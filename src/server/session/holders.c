#include "server/session/holders.h"

#include <stdio.h>

#include "base/endpoint.h"

/* Unless `anonymous` is set, only programs on this machine have a role without a token. */
static bool is_operator(const Session *asker, bool has_role_token)
{
    return has_role_token || (asker->credential == CREDENTIAL_NONE &&
                              !asker->service->config->server.anonymous_given);
}

static bool is_worth_listing(const Tenant *tenant)
{
    return tenant->tier != TIER_CLOSED &&
           (tenant->subject.size > 0 || tenant->charge.held > MODEST_BYTES);
}

/* `session` is any of the tenant's. */
static Holder holder_of(const Session *session)
{
    const Tenant *tenant = session->tenant;
    Holder holder = {tenant->subject.size > 0 ? "player" : "connection",
                     .bytes = tenant->charge.held};
    const struct sockaddr_storage peer = socket_peer(&session->connection.socket);
    if (tenant->subject.size > 0)
        memcpy(holder.name, tenant->subject.data, tenant->subject.size);
    else
        snprintf(holder.name, sizeof holder.name, "%s", endpoint_of(&peer).text);
    return holder;
}

size_t holders_find(const Session *asker, bool has_role_token, Holder holders[MAX_HOLDERS])
{
    if (!is_operator(asker, has_role_token))
        return 0;
    const Session *largest[MAX_HOLDERS + 1];
    size_t count = 0;
    const Connection *connection;
    cds_list_for_each_entry (connection, &asker->service->connections->all, link) {
        const Session *each = session_of(connection);
        const Tenant *tenant = each->tenant;
        if (!is_worth_listing(tenant) || tenant->sessions.next != &each->tenant_link)
            continue;
        size_t place = count;
        for (; place > 0 && largest[place - 1]->tenant->charge.held < tenant->charge.held; place--)
            largest[place] = largest[place - 1];
        largest[place] = each;
        count = MIN(count + 1, MAX_HOLDERS);
    }
    for (size_t i = 0; i < count; i++)
        holders[i] = holder_of(largest[i]);
    return count;
}
