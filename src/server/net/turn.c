/* A connection is read only when it has no whole message left, and its messages are taken only
 * while its replies keep up. So its memory is bounded. */
#include "server/net/turn.h"

/* Why a turn takes no more messages. */
typedef enum Pause {
    PAUSE_STARVED,   /* it needs more bytes */
    PAUSE_BEHIND,    /* its replies or its work have piled up */
    PAUSE_TURN_OVER, /* others come first */
} Pause;

static void destroy_if_finished(Connection *connection)
{
    if (!connection->socket_is_closed || connection->holds > 0)
        return;
    Connections *shared = connection->shared;
    uv_loop_t *loop = connection->socket.tcp.loop;
    cds_list_del(&connection->link);
    turn_cancel(&connection->turn);
    connection_free_buffers(connection);
    shared->handler->destroy(connection);
    if (--shared->count == 0 && shared->is_stopping)
        uv_stop(loop);
}

static void send_last_and_close(Connection *connection, CloseReason reason, bool is_refusal)
{
    transport_send(&connection->transport, &connection->output);
    transport_send_close(&connection->transport, is_refusal);
    connection_flush(connection);
    connection_close(connection, reason);
}

static bool is_behind(const Connection *connection)
{
    return connection_is_clogged(connection) || connection->shared->handler->is_behind(connection);
}

static void time_half_sent(Connection *connection, bool is_starved, bool took_any)
{
    const bool is_half_sent =
        is_starved && !connection->input_ended &&
        connection->input.size + transport_pending(&connection->transport) > 0;
    if (!is_half_sent || took_any || !connection->half_sent_since)
        connection->half_sent_since = is_half_sent ? clock_now() : 0;
}

static Pause take_messages(Connection *connection, int64_t time)
{
    const int64_t deadline = clock_now() + time;
    Buffer *input = &connection->input;
    Pause pause = PAUSE_STARVED;
    size_t taken = 0;
    while (taken < input->size && !connection->is_closing) {
        if (is_behind(connection) || (taken > 0 && clock_now() > deadline)) {
            pause = is_behind(connection) ? PAUSE_BEHIND : PAUSE_TURN_OVER;
            break;
        }
        size_t length = 0;
        const uint8_t *message = input->data + taken;
        const FrameStatus status = frame_scan(&connection->scanner, message, input->size - taken,
                                              connection->limits, &length);
        if (status == FRAME_PARTIAL)
            break;
        if (status == FRAME_TOO_LARGE)
            send_last_and_close(connection, CLOSE_TOO_LARGE, true);
        else if (status != FRAME_WHOLE ||
                 !connection->shared->handler->take_message(connection, message, length))
            send_last_and_close(connection, CLOSE_PROTOCOL, true);
        taken += length;
    }
    buffer_consume(input, taken);
    if (input->size == 0)
        buffer_free(input);
    time_half_sent(connection, pause == PAUSE_STARVED, taken > 0);
    return pause;
}

static void borrow_output(Connection *connection)
{
    Buffer *spare = &connection->shared->sockets.spare;
    if (connection->output.data || connection->output.failed || connection->socket.sending.size > 0)
        return;
    connection->output = *spare;
    *spare = (Buffer){0};
}

static void decide_what_is_next(Connection *connection, Pause pause)
{
    const bool is_starved = pause == PAUSE_STARVED;
    const bool is_drained = connection_unsent(connection) == 0;
    /* A WebSocket's pings pile up output without leaving any input. */
    const bool is_flooding = connection->transport.websocket && connection_is_clogged(connection);
    socket_set_reading(&connection->socket, is_starved && !connection->input_ended && !is_flooding);
    if (connection->transport.state == TRANSPORT_OVERLONG && is_drained)
        socket_end_output(&connection->socket);

    const Handler *handler = connection->shared->handler;
    if ((!is_starved && !is_behind(connection)) || handler->has_more_to_do(connection)) {
        connection_wake(connection);
    } else if (is_starved && connection->input_ended && is_drained &&
               handler->is_finished(connection)) {
        send_last_and_close(connection, connection->shared->is_stopping ? CLOSE_STOP : CLOSE_CLIENT,
                            false);
    }
}

void connection_take_turn(Turn *turn)
{
    Connection *connection = CONTAINER_OF(turn, Connection, turn);
    const Handler *handler = connection->shared->handler;
    if (connection->is_closing) {
        destroy_if_finished(connection);
        return;
    }
    borrow_output(connection);
    connection->is_in_turn = true;
    const Pause pause = take_messages(connection, handler->begin_turn(connection));
    handler->end_turn(connection);
    connection->is_in_turn = false;
    if (!connection->is_closing)
        connection_flush(connection);
    handler->after_turn(connection);
    if (!connection->is_closing)
        decide_what_is_next(connection, pause);
}

static Connection *connection_of(Socket *socket)
{
    return CONTAINER_OF(socket, Connection, socket);
}

static bool respond(void *context, const HttpRequest *request, Buffer *out)
{
    Connection *connection = context;
    return connection->shared->handler->respond(connection, request, out);
}

static void on_received(Socket *socket, const uint8_t *bytes, size_t size)
{
    Connection *connection = connection_of(socket);
    const Receiver receiver = {&connection->input, connection->limits, respond, connection};
    const ReceiveResult result = transport_receive(&connection->transport, &receiver, bytes, size);
    connection_time_stranger(connection);
    if (connection->input.failed) {
        connection_close(connection, CLOSE_MEMORY);
    } else if (result == RECEIVE_REFUSED) {
        send_last_and_close(connection, CLOSE_PROTOCOL, true);
    } else if (result == RECEIVE_ENDED) {
        connection->input_ended = true;
        connection->shared->handler->winding_down(connection);
    }
    connection_take_turn(&connection->turn);
}

static void on_input_ended(Socket *socket)
{
    connection_of(socket)->input_ended = true;
    connection_take_turn(&connection_of(socket)->turn);
}

static void on_drained(Socket *socket)
{
    connection_wake(connection_of(socket));
}

static void on_failed(Socket *socket)
{
    connection_close(connection_of(socket), CLOSE_CLIENT);
}

static void on_closed(Socket *socket)
{
    Connection *connection = connection_of(socket);
    connection->socket_is_closed = true;
    connection_free_buffers(connection);
    destroy_if_finished(connection);
}

const SocketEvents connection_events = {on_received, on_input_ended, on_drained, on_failed,
                                        on_closed};
