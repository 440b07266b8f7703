#include "client/client.h"

enum {
    SHORTEST_TIMEOUT_MS = 1000,
    BEATS_A_TIMEOUT = 4,
};

/* Returns whether this daemon sends heartbeats. */
static bool ask(TerrainClient *client)
{
    Heartbeat *heartbeat = &client->heartbeat;
    if (heartbeat->longest_interval == 0)
        return false;
    const int64_t interval = MIN(heartbeat->wanted / BEATS_A_TIMEOUT, heartbeat->longest_interval);
    Buffer *out = request_begin(client, VERB_HEARTBEAT, TO_CALLER);
    pack_map(out, 1);
    put_int(out, "interval_ms", interval / MILLISECOND);
    request_send_once(client);
    heartbeat->request = client->last_id;
    return true;
}

void heartbeat_start(TerrainClient *client)
{
    Heartbeat *heartbeat = &client->heartbeat;
    heartbeat->timeout = heartbeat->wanted && ask(client) ? heartbeat->wanted : 0;
    heartbeat_hear(heartbeat);
}

void heartbeat_confirm(Heartbeat *heartbeat, uint32_t request)
{
    if (request != heartbeat->request)
        return;
    heartbeat->timeout = heartbeat->wanted;
    heartbeat_hear(heartbeat);
}

void heartbeat_hear(Heartbeat *heartbeat)
{
    heartbeat->is_overdue = false;
    heartbeat->due = heartbeat->timeout ? clock_now() + heartbeat->timeout / 2 : NEVER;
}

/* The second half starts only once the first is seen to be over. So when a whole machine has been
 * paused, the daemon on it has time to speak. */
bool heartbeat_miss(Heartbeat *heartbeat, int64_t now)
{
    if (now < heartbeat->due)
        return false;
    if (heartbeat->is_overdue)
        return true;
    heartbeat->is_overdue = true;
    heartbeat->due = now + heartbeat->timeout / 2;
    return false;
}

void terrain_set_heartbeat_timeout(TerrainClient *client, int timeout_ms)
{
    Heartbeat *heartbeat = &client->heartbeat;
    timeout_ms = timeout_ms ? timeout_ms : DEFAULT_HEARTBEAT_TIMEOUT_MS;
    heartbeat->wanted = timeout_ms < 0 ? 0 : MAX(timeout_ms, SHORTEST_TIMEOUT_MS) * MILLISECOND;
    if (client->link.state != LINK_UP || client_has_failed(client) || !ask(client))
        return;
    if (!heartbeat->wanted || (heartbeat->timeout && heartbeat->wanted > heartbeat->timeout))
        heartbeat_confirm(heartbeat, heartbeat->request);
}
