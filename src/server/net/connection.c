#include "server/net/connection.h"

#include "base/endpoint.h"
#include "base/log.h"
#include "server/limits.h"

static const struct {
    const char *name;
    const char *cause; /* for the log; NULL where it is no event */
} reasons[CLOSE_REASON_COUNT] = {
    [CLOSE_CLIENT] = {"client", NULL},
    [CLOSE_PROTOCOL] = {"protocol", "its bytes are not MessagePack-RPC"},
    [CLOSE_TOO_LARGE] = {"too_large", "a message passed the limits"},
    [CLOSE_FULL] = {"full", "too many connections"},
    [CLOSE_STRANGER] = {"stranger", "it showed no token, or no whole request, in time"},
    [CLOSE_HALF_SENT] = {"half_sent", "it left a message half sent"},
    [CLOSE_STALLED] = {"stalled", "it stopped reading its replies"},
    [CLOSE_DEAD] = {"dead", "its machine stopped acknowledging what it is sent"},
    [CLOSE_MEMORY] = {"memory", "there is no memory for its messages"},
    [CLOSE_TOKEN] = {"token", "its views or watches needed a token that was changed"},
    [CLOSE_STOP] = {"stop", NULL},
};

const char *close_reason_name(CloseReason reason)
{
    return reasons[reason].name;
}

void connection_time_stranger(Connection *connection)
{
    const TransportState state = connection->transport.state;
    const bool is_timed =
        connection->is_stranger || state == TRANSPORT_HTTP || state == TRANSPORT_OVERLONG;
    if (!is_timed || !connection->stranger_since)
        connection->stranger_since = is_timed ? clock_now() : 0;
}

void connection_set_trust(Connection *connection, FrameLimits limits, bool is_stranger)
{
    connection->limits = limits;
    connection->is_stranger = is_stranger;
    connection_time_stranger(connection);
}

void connection_set_probed(Connection *connection, bool is_probed)
{
    connection->is_probed = is_probed;
}

void connection_use_parts(Connection *connection, size_t part_bytes)
{
    if (connection->transport.websocket)
        websocket_use_parts(connection->transport.websocket, part_bytes);
}

void connection_wake(Connection *connection)
{
    /* The turn in hand will send the output, and see whether there is more to do. */
    if (!connection->is_in_turn)
        scheduler_wake(&connection->shared->scheduler, &connection->turn);
}

void connection_wake_later(Connection *connection)
{
    scheduler_wake_later(&connection->shared->scheduler, &connection->turn);
}

void connection_keep_queue_short(Connection *connection)
{
    socket_keep_kernel_queue_short(&connection->socket);
}

bool connection_is_local(const Connection *connection)
{
    const struct sockaddr_storage peer = socket_peer(&connection->socket);
    return endpoint_is_loopback(&peer);
}

size_t connection_unsent(const Connection *connection)
{
    return connection->output.size + connection->transport.wire.size +
           connection->socket.sending.size;
}

bool connection_is_clogged(const Connection *connection)
{
    return connection_unsent(connection) >= MAX_UNSENT_BYTES;
}

bool connection_is_quiet(const Connection *connection)
{
    return connection_unsent(connection) == 0 && !socket_kernel_is_behind(&connection->socket);
}

void connection_flush(Connection *connection)
{
    Buffer *wire = &connection->transport.wire;
    transport_send(&connection->transport, &connection->output);
    sockets_recycle(&connection->shared->sockets, &connection->output);
    if (wire->failed)
        connection_close(connection, CLOSE_MEMORY);
    else if (!socket_send(&connection->socket, wire))
        connection_close(connection, CLOSE_CLIENT);
}

void connection_wind_down(Connection *connection)
{
    connection->input_ended = true;
    buffer_free(&connection->input);
    connection->shared->handler->winding_down(connection);
    connection_wake(connection);
}

void connection_close(Connection *connection, CloseReason reason)
{
    if (connection->is_closing)
        return;
    Connections *shared = connection->shared;
    if (connection->transport.state == TRANSPORT_OVERLONG)
        reason = CLOSE_TOO_LARGE;
    if (reasons[reason].cause) {
        const struct sockaddr_storage peer = socket_peer(&connection->socket);
        log_write(LOG_WARNING, "closing %s: %s", endpoint_of(&peer).text, reasons[reason].cause);
    }
    shared->closed[reason]++;
    shared->buffer_bytes -= connection->buffer_bytes;
    connection->buffer_bytes = 0;
    connection->is_closing = true;
    shared->handler->closing(connection);
    socket_close(&connection->socket);
}

void connection_free_buffers(Connection *connection)
{
    buffer_free(&connection->input);
    buffer_free(&connection->output);
    transport_free(&connection->transport);
}

void connection_hold(Connection *connection)
{
    connection->holds++;
}

void connection_release(Connection *connection)
{
    /* It is destroyed in a turn, since the caller may still be using it. */
    if (--connection->holds == 0 && connection->socket_is_closed)
        connection_wake(connection);
}

void connections_each(Connections *connections, void (*visit)(Connection *connection))
{
    Connection *connection;
    cds_list_for_each_entry (connection, &connections->all, link)
        visit(connection);
}
