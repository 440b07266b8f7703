#include "server/net/deadlines.h"

#include "server/limits.h"

/* A peer is judged by its kernel's acknowledgements, and not by its pongs: a program that is paused
 * sends none, and may still go on. */
static void probe(Connection *connection, int64_t now)
{
    const int64_t timeout = connection->shared->timeout;
    const bool is_websocket = connection->transport.state == TRANSPORT_WEBSOCKET;
    if ((!is_websocket && !connection->is_probed) ||
        now - connection->probed_at < MIN(timeout / 3, PING_MS * MILLISECOND))
        return;
    connection->probed_at = now;
    if (connection_peer_is_dead(connection, timeout)) {
        connection_close(connection, CLOSE_DEAD);
    } else if (is_websocket && connection_is_quiet(connection)) {
        websocket_ping(connection->transport.websocket, &connection->transport.wire);
        connection_wake(connection);
    }
}

static bool has_lasted(int64_t since, int64_t now, int64_t time)
{
    return since && now - since > time;
}

void connection_check_deadlines(Connection *connection)
{
    if (connection->is_closing)
        return;
    const int64_t now = clock_now();
    const int64_t timeout = connection->shared->timeout;
    if (has_lasted(connection->stranger_since, now, STRANGER_DEADLINE_MS * MILLISECOND))
        connection_close(connection, CLOSE_STRANGER);
    else if (has_lasted(connection->half_sent_since, now, timeout))
        connection_close(connection, CLOSE_HALF_SENT);
    else if (socket_stuck_time(&connection->socket) > timeout)
        connection_close(connection, CLOSE_STALLED);
    else
        probe(connection, now);
}
