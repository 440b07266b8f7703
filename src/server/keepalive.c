#include "server/keepalive.h"

#include <linux/sockios.h>
#include <netinet/tcp.h>
#include <sys/ioctl.h>

#include "server/call.h"
#include "server/limits.h"

/* The peer's kernel is judged, and not its pongs: a program that is paused sends none, and may
 * still go on. */
static bool peer_is_dead(const Connection *connection, int64_t timeout)
{
    struct tcp_info info = {0};
    getsockopt(connection_descriptor(connection), IPPROTO_TCP, TCP_INFO, &info,
               &(socklen_t){sizeof info});
    return info.tcpi_retransmits > 0 && info.tcpi_last_ack_recv * MILLISECOND > timeout;
}

/* Bytes that wait to be sent will do as a sign of life. More would only pile up behind them. */
static bool has_backlog(const Connection *connection)
{
    int unsent = 0;
    ioctl(connection_descriptor(connection), SIOCOUTQNSD, &unsent);
    return unsent > 0 || connection_unsent(connection) > 0;
}

static void send_ping(Connection *connection)
{
    if (has_backlog(connection))
        return;
    websocket_ping(connection->transport.websocket, &connection->transport.wire);
    connection_wake(connection);
}

static void send_heartbeat(Connection *connection)
{
    if (has_backlog(connection))
        return;
    rpc_begin_notification(&connection->output, "heartbeat");
    pack_map(&connection->output, 0);
    connection_wake(connection);
}

void keepalive_tend(Connection *connection)
{
    const bool is_websocket = connection->transport.dialect == DIALECT_WEBSOCKET;
    if (connection->closing || (!is_websocket && !connection->heartbeat_interval))
        return;
    const int64_t now = clock_now();
    const int64_t timeout = (int64_t)(connection->server->config->server.timeout_seconds * SECOND);
    if (now - connection->checked_at >= MIN(timeout / 3, PING_MS * MILLISECOND)) {
        connection->checked_at = now;
        if (peer_is_dead(connection, timeout)) {
            connection_close(connection, PARTING_DEAD);
            return;
        }
        if (is_websocket)
            send_ping(connection);
    }
    /* The next sweep would be too late. */
    if (connection->heartbeat_interval &&
        now + SWEEP_MS * MILLISECOND > connection->heartbeat_at + connection->heartbeat_interval) {
        connection->heartbeat_at = now;
        send_heartbeat(connection);
    }
}

bool method_heartbeat(Call *call)
{
    static const char *const keys[] = {"interval_ms", "part_bytes", NULL};
    Connection *connection = call->connection;
    Args args = args_open(call->args, keys, 1, &call->error);
    int64_t interval_ms = 0;
    int64_t part_bytes = 0;
    args_integer(args, "interval_ms", 0, PING_MS, &interval_ms);
    args_integer(args, "part_bytes", KIB, MAX_REPLY_BYTES, &part_bytes);
    if (!args_ok(args))
        return false;
    connection->heartbeat_interval = interval_ms * MILLISECOND;
    connection->heartbeat_at = clock_now();
    if (connection->transport.websocket)
        websocket_use_parts(connection->transport.websocket, (size_t)part_bytes);
    pack_map(call_reply(call), 0);
    return true;
}
