#include "client/client.h"

#include "base/util.h"
#include "client/edit.h"
#include "client/error.h"
#include "client/info.h"
#include "client/internal.h"
#include "client/view.h"

const Coding client_coding = {
    &hello_method,
    {write_view, write_watch, &update_notification, &lattice_notification, &changed_notification},
};

bool terrain_has_tls(void)
{
    return tls_is_built();
}

static TerrainClient *begin(const TerrainOptions *options, const TerrainNetwork *network,
                            bool is_patient, TerrainError *error)
{
    TerrainClient *client = client_create(options ? options : &(TerrainOptions){0}, &client_coding);
    if (!client) {
        set_error(error, TERRAIN_DISCONNECTED, "out of memory");
        return NULL;
    }
    Link *link = &client->link;
    client->is_patient = is_patient;
    link_configure(link, network ? network : &(TerrainNetwork){0}, is_patient);
    if (is_patient)
        client->lattice.is_offered = true; /* until hello says otherwise */
    else
        client_run(client, &client->hello, NEVER);
    if (error)
        *error = link->failure;
    if (client->info || !link_has_failed(link))
        return client;
    client_destroy(client);
    return NULL;
}

TerrainClient *terrain_connect(const TerrainOptions *options, TerrainError *error)
{
    return begin(options, NULL, false, error);
}

TerrainClient *terrain_connect_over(const TerrainOptions *options, const TerrainNetwork *network,
                                    TerrainError *error)
{
    return begin(options, network, false, error);
}

TerrainClient *terrain_open(const TerrainOptions *options, const TerrainNetwork *network,
                            TerrainError *error)
{
    return begin(options, network, true, error);
}

void terrain_wake(TerrainClient *client)
{
    tcp_wake(&client->link.tcp);
}

void terrain_close(TerrainClient *client)
{
    if (client)
        client_destroy(client);
}

bool terrain_poll(TerrainClient *client, int timeout_ms, TerrainEvent *event)
{
    client_run(client, &client->inbox.first_event,
               timeout_ms < 0 ? NEVER : clock_now() + timeout_ms * MILLISECOND);
    Reply *reply = inbox_take_event(&client->inbox);
    if (!reply) {
        client->link.tcp.is_woken = false;
        if (!link_has_failed(&client->link) || client->failure_reported)
            return false;
        *event = (TerrainEvent){.type = TERRAIN_EVENT_CLOSED, .error = client->link.failure};
        if (client->login.is_player && login_is_refused(&client->login))
            event->error.code = TERRAIN_UNAUTHORIZED;
        client->failure_reported = true;
        return true;
    }
    *event = (TerrainEvent){.type = reply->type, .request = reply->request};
    if (reply->error)
        event->error = *reply->error;
    if (reply->error || reply->type == TERRAIN_EVENT_DONE || reply->type == TERRAIN_EVENT_CONNECTED)
        reply_destroy(reply);
    else
        event->result = reply->result;
    return true;
}

void terrain_cancel(TerrainClient *client, TerrainRequest request)
{
    requests_cancel(&client->requests, request);
}

void terrain_set_heartbeat_timeout(TerrainClient *client, int timeout_ms)
{
    heartbeat_set_timeout(&client->heartbeat, &client->requests, timeout_ms);
}

void terrain_set_lattice(TerrainClient *client, bool is_on)
{
    client->lattice.is_off = !is_on;
}

void client_skip_meshes(TerrainClient *client)
{
    client->lattice.skips_meshes = true;
}

bool client_uses_lattice(const TerrainClient *client)
{
    return lattice_is_wanted(&client->lattice, TERRAIN_PACKED);
}

int terrain_socket(const TerrainClient *client)
{
    return client->link.tcp.socket;
}

bool terrain_wants_write(const TerrainClient *client)
{
    return !link_has_failed(&client->link) && link_wants_write(&client->link);
}

int terrain_wait_ms(const TerrainClient *client)
{
    return client_wait_ms(client);
}

TerrainTraffic terrain_traffic(const TerrainClient *client)
{
    return client->link.traffic;
}
