#include "client/heartbeat.h"

#include "base/util.h"

enum {
    SHORTEST_TIMEOUT_MS = 1000,
    BEATS_PER_TIMEOUT = 4,
};

static const Method heartbeat_method = {"heartbeat", .effect = EFFECT_CONNECTION};

/* Returns whether this daemon sends heartbeats. */
static bool ask(Heartbeat *heartbeat, Requests *requests)
{
    if (heartbeat->longest_interval == 0)
        return false;
    const int64_t interval =
        MIN(heartbeat->wanted / BEATS_PER_TIMEOUT, heartbeat->longest_interval);
    Buffer *out = request_begin(requests, &heartbeat_method, TO_LIBRARY);
    wire_pack_heartbeat_args(
        out, &(WireHeartbeatArgs){.interval_ms = (uint64_t)(interval / MILLISECOND)});
    heartbeat->request = request_send(requests);
    return true;
}

void heartbeat_start(Heartbeat *heartbeat, Requests *requests, int64_t longest_interval)
{
    heartbeat->longest_interval = longest_interval;
    heartbeat->timeout = heartbeat->wanted && ask(heartbeat, requests) ? heartbeat->wanted : 0;
    heartbeat_hear(heartbeat);
}

void heartbeat_stop(Heartbeat *heartbeat)
{
    *heartbeat = (Heartbeat){.wanted = heartbeat->wanted, .due = NEVER};
}

void heartbeat_confirm(Heartbeat *heartbeat, uint32_t request)
{
    if (request != heartbeat->request)
        return;
    heartbeat->timeout = heartbeat->wanted;
    heartbeat_hear(heartbeat);
}

static int64_t half_timeout(const Heartbeat *heartbeat)
{
    return (heartbeat->timeout + heartbeat->slack) / 2;
}

void heartbeat_hear(Heartbeat *heartbeat)
{
    heartbeat->is_overdue = false;
    heartbeat->due = heartbeat->timeout ? clock_now() + half_timeout(heartbeat) : NEVER;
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
    heartbeat->due = now + half_timeout(heartbeat);
    return false;
}

void heartbeat_set_timeout(Heartbeat *heartbeat, Requests *requests, int timeout_ms)
{
    timeout_ms = timeout_ms ? timeout_ms : DEFAULT_HEARTBEAT_TIMEOUT_MS;
    heartbeat->wanted = timeout_ms < 0 ? 0 : MAX(timeout_ms, SHORTEST_TIMEOUT_MS) * MILLISECOND;
    if (requests->link->state != LINK_UP || link_has_failed(requests->link) ||
        !ask(heartbeat, requests))
        return;
    if (!heartbeat->wanted || (heartbeat->timeout && heartbeat->wanted > heartbeat->timeout))
        heartbeat_confirm(heartbeat, heartbeat->request);
}
