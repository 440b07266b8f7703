#include "server/net/connection.h"

#include "base/allocation.h"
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
    [CLOSE_MEMORY] = {"memory", "memory is short, and it holds the most"},
    [CLOSE_TOKEN] = {"token", "its views or watches needed a token that has ended"},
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
        !connection->is_closing &&
        (connection->is_stranger || state == TRANSPORT_HTTP || state == TRANSPORT_OVERLONG);
    if (!is_timed) {
        connection->stranger_since = 0;
        cds_list_del_init(&connection->stranger_link);
    } else if (!connection->stranger_since) {
        connection->stranger_since = clock_now();
        cds_list_add_tail(&connection->stranger_link, &connection->shared->strangers);
    }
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

void connection_set_pace(Connection *connection, Pacer *pacer, double rate)
{
    if (pacer == connection->pace.pacer && rate == connection->pace.rate)
        return;
    connection->pace = (Pace){pacer, .rate = rate};
    connection_wake(connection);
}

void connection_wake(Connection *connection)
{
    /* The turn in hand will send the output, and see whether there is more to do. */
    if (!connection->is_in_turn)
        scheduler_wake(&connection->shared->scheduler, &connection->turn);
}

void connection_wake_at(Connection *connection, int64_t time)
{
    scheduler_wake_at(&connection->shared->scheduler, &connection->turn, time);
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
    return connection->output.size + connection->transport.wire.size - connection->wire_sent +
           connection->socket.sending.size;
}

size_t connection_buffer_bytes(const Connection *connection)
{
    const Transport *transport = &connection->transport;
    return allocation_size(connection->input.data) + allocation_size(connection->output.data) +
           allocation_size(transport->head.data) + allocation_size(transport->wire.data) +
           (transport->websocket ? websocket_pending(transport->websocket) : 0) +
           allocation_size(connection->socket.sending.data);
}

size_t connection_fixed_bytes(const Connection *connection)
{
    const WebSocket *websocket = connection->transport.websocket;
    return websocket ? websocket_bytes(websocket) : 0;
}

int64_t connection_stalled_time(const Connection *connection)
{
    const int64_t now = clock_now();
    const int64_t input_since = connection->half_sent_since;
    const int64_t output_since = connection->socket.stuck_since;
    return now - MIN(input_since ? input_since : now, output_since ? output_since : now);
}

bool connection_peer_is_dead(const Connection *connection, int64_t time)
{
    return socket_peer_is_dead(&connection->socket, time);
}

bool connection_is_clogged(const Connection *connection)
{
    return connection_unsent(connection) >= MAX_UNSENT_BYTES;
}

bool connection_is_quiet(const Connection *connection)
{
    return connection_unsent(connection) == 0 && !socket_kernel_is_behind(&connection->socket);
}

/* Sends as much of the wire as the pace allows. False on failure. */
static bool send_piece(Connection *connection)
{
    Buffer *wire = &connection->transport.wire;
    if (wire->size == 0 || connection->socket.sending.size > 0)
        return true;
    const size_t size = pace_take(&connection->pace, wire->size - connection->wire_sent);
    Buffer piece = {0};
    buffer_append(&piece, wire->data + connection->wire_sent, size);
    connection->wire_sent += size;
    if (connection->wire_sent == wire->size) {
        buffer_free(wire);
        connection->wire_sent = 0;
    } else {
        connection_wake_at(connection, connection->pace.booked_at);
    }
    /* Dropping each piece at once would move the rest of a long reply every time. */
    if (connection->wire_sent > wire->size / 2) {
        buffer_consume(wire, connection->wire_sent);
        connection->wire_sent = 0;
    }
    const bool is_sent = !piece.failed && socket_send(&connection->socket, &piece);
    buffer_free(&piece);
    return is_sent;
}

void connection_flush(Connection *connection)
{
    const bool is_paced = connection->pace.pacer || connection->wire_sent > 0;
    Buffer *wire = &connection->transport.wire;
    transport_send(&connection->transport, &connection->output);
    sockets_recycle(&connection->shared->sockets, &connection->output);
    if (wire->failed)
        connection_close(connection, CLOSE_MEMORY);
    else if (!(is_paced ? send_piece(connection) : socket_send(&connection->socket, wire)))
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
    connection->is_closing = true;
    connection_time_stranger(connection);
    shared->handler->closing(connection);
    socket_close(&connection->socket);
}

void connection_free_buffers(Connection *connection)
{
    buffer_free(&connection->input);
    buffer_free(&connection->output);
    transport_free(&connection->transport);
    connection->wire_sent = 0;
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
