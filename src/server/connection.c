/* All of a connection's progress is made in take_turn(). It is read only when it has no whole
 * request left, and takes requests only while its replies keep up, so its memory is bounded. */
#include "server/connection.h"

#include <netinet/tcp.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/log.h"
#include "server/call.h"
#include "server/limits.h"
#include "server/quota.h"
#include "server/stream.h"
#include "server/watch.h"

#define TURN_TIME (500 * MICROSECOND)
#define MOST_SPARE (2 * MAX_UNSENT_BYTES)

enum {
    KEEPALIVE_SECONDS = 60,
    SHORT_KERNEL_QUEUE = 128 * 1024,
};

typedef enum Pause {
    PAUSE_STARVED,   /* it needs more bytes */
    PAUSE_BEHIND,    /* its replies or tasks have piled up */
    PAUSE_TURN_OVER, /* others come first */
} Pause;

static void take_turn(Connection *connection);

static uv_stream_t *stream_of(Connection *connection)
{
    return (uv_stream_t *)&connection->socket;
}

int connection_descriptor(const Connection *connection)
{
    uv_os_fd_t descriptor = -1;
    uv_fileno((const uv_handle_t *)&connection->socket, &descriptor);
    return descriptor;
}

static void free_if_finished(Connection *connection)
{
    if (!connection->socket_closed || connection->task_count > 0 || connection->view_count > 0)
        return;
    Server *server = connection->server;
    cds_list_del(&connection->link);
    cds_list_del(&connection->turn_link);
    if (connection->backup.fd >= 0)
        close(connection->backup.fd);
    free(connection);
    server->connection_count--;
    server_check_stopped(server);
}

/* Requires that the socket is closed, after which libuv leaves `sending` alone. */
static void free_buffers(Connection *connection)
{
    buffer_free(&connection->input);
    buffer_free(&connection->output);
    buffer_free(&connection->sending);
    transport_free(&connection->transport);
}

static void on_closed(uv_handle_t *handle)
{
    Connection *connection = handle->data;
    connection->socket_closed = true;
    free_buffers(connection);
    free_if_finished(connection);
}

static struct sockaddr_storage peer_of(const Connection *connection)
{
    struct sockaddr_storage peer = {0};
    uv_tcp_getpeername(&connection->socket, (struct sockaddr *)&peer, &(int){sizeof peer});
    return peer;
}

void connection_close(Connection *connection, Parting reason)
{
    if (connection->closing)
        return;
    if (connection->transport.dialect == DIALECT_OVERLONG)
        reason = PARTING_TOO_LARGE;
    if (parting_words[reason].cause) {
        struct sockaddr_storage peer = peer_of(connection);
        log_write(LOG_WARNING, "closing %s: %s", endpoint_of(&peer).text,
                  parting_words[reason].cause);
    }
    connection->server->counters.partings[reason]++;
    connection->closing = true;
    watches_end_all(connection);
    views_end_all(connection);
    tasks_abandon(connection);
    quota_count_buffers(connection);
    uv_close((uv_handle_t *)&connection->socket, on_closed);
}

void connection_evict(Connection *connection)
{
    connection_close(connection, PARTING_MEMORY);
    free_buffers(connection);
}

static void on_written(uv_write_t *write, int status)
{
    Connection *connection = write->handle->data;
    buffer_free(&connection->sending);
    connection->output_since = 0;
    if (status < 0)
        connection_close(connection, PARTING_CLIENT);
    else
        connection_wake(connection);
}

/* Empties a buffer, and keeps its memory for the next turn if that is of use. */
static void recycle(Server *server, Buffer *buffer)
{
    if (buffer->capacity > server->spare_output.capacity && buffer->capacity <= MOST_SPARE &&
        !buffer->failed) {
        Buffer smaller = server->spare_output;
        server->spare_output = (Buffer){.data = buffer->data, .capacity = buffer->capacity};
        *buffer = smaller;
    }
    buffer_free(buffer);
}

/* What waits for a slow reader should not hold more memory than it needs. */
static void keep_unsent(Server *server, Buffer *buffer, size_t sent)
{
    Buffer rest = {0};
    if (buffer->size - sent < buffer->capacity / 2 &&
        buffer_append(&rest, buffer->data + sent, buffer->size - sent)) {
        recycle(server, buffer);
        *buffer = rest;
    } else {
        buffer_consume(buffer, sent);
    }
}

static void send_output(Connection *connection)
{
    Server *server = connection->server;
    transport_send(&connection->transport, &connection->output);
    recycle(server, &connection->output);
    Buffer *wire = &connection->transport.wire;
    if (wire->failed) {
        connection_close(connection, PARTING_MEMORY);
        return;
    }
    if (wire->size == 0 || connection->sending.size > 0)
        return;
    server->counters.bytes_out += wire->size;
    ssize_t sent = send(connection_descriptor(connection), wire->data, wire->size, MSG_NOSIGNAL);
    if (sent == (ssize_t)wire->size) {
        recycle(server, wire);
        return;
    }
    /* After an error too, which libuv then meets and reports. */
    keep_unsent(server, wire, (size_t)MAX(sent, 0));
    uv_buf_t bytes = {.base = (char *)wire->data, .len = wire->size};
    if (uv_write(&connection->write, stream_of(connection), &bytes, 1, on_written) != 0) {
        connection_close(connection, PARTING_CLIENT);
        return;
    }
    connection->sending = *wire;
    connection->output_since = clock_now();
    *wire = (Buffer){0};
}

static void borrow_output(Connection *connection)
{
    if (connection->output.data || connection->output.failed || connection->sending.size > 0)
        return;
    connection->output = connection->server->spare_output;
    connection->server->spare_output = (Buffer){0};
}

size_t connection_unsent(const Connection *connection)
{
    return connection->output.size + connection->transport.wire.size + connection->sending.size;
}

bool connection_is_clogged(const Connection *connection)
{
    return connection_unsent(connection) >= MAX_UNSENT_BYTES;
}

void connection_keep_kernel_queue_short(Connection *connection)
{
    setsockopt(connection_descriptor(connection), IPPROTO_TCP, TCP_NOTSENT_LOWAT,
               &(int){SHORT_KERNEL_QUEUE}, sizeof(int));
}

static bool is_trusted(const Connection *connection)
{
    /* Behind a balancer everyone may look local, and that is when anonymous is none. */
    return connection->has_token || (connection->is_local && connection->role != ROLE_NONE);
}

static FrameLimits limits_of(const Connection *connection)
{
    size_t untrusted = connection->role == ROLE_NONE ? STRANGER_MESSAGE_BYTES : GUEST_MESSAGE_BYTES;
    return (FrameLimits){is_trusted(connection) ? MAX_MESSAGE_BYTES : untrusted,
                         MAX_MESSAGE_ELEMENTS};
}

static bool is_behind(const Connection *connection)
{
    size_t queued = connection->queued_count;
    return connection_is_clogged(connection) || connection->task_count - queued >= MAX_IN_FLIGHT ||
           connection->task_bytes >= MAX_IN_FLIGHT_BYTES || queued >= MAX_QUEUED_CHUNKS ||
           (queued > 0 && !quota_has_plenty(connection->server));
}

static void say_goodbye(Connection *connection, bool for_cause)
{
    transport_send(&connection->transport, &connection->output);
    transport_say_goodbye(&connection->transport, for_cause);
    send_output(connection);
}

static void refuse_bytes(Connection *connection, FrameStatus status)
{
    say_goodbye(connection, true);
    connection_close(connection, status == FRAME_TOO_LARGE ? PARTING_TOO_LARGE : PARTING_PROTOCOL);
}

static Pause take_requests(Connection *connection)
{
    const int64_t deadline = clock_now() + TURN_TIME;
    Buffer *input = &connection->input;
    Pause pause = PAUSE_STARVED;
    size_t taken = 0;
    while (taken < input->size && !connection->closing) {
        if (is_behind(connection) || (taken > 0 && clock_now() > deadline)) {
            pause = is_behind(connection) ? PAUSE_BEHIND : PAUSE_TURN_OVER;
            break;
        }
        size_t length = 0;
        const uint8_t *message = input->data + taken;
        FrameStatus status = frame_scan(&connection->scanner, message, input->size - taken,
                                        limits_of(connection), &length);
        if (status == FRAME_PARTIAL)
            break;
        if (status != FRAME_WHOLE || !call_dispatch(connection, message, length))
            refuse_bytes(connection, status);
        taken += length;
    }
    buffer_consume(input, taken);
    if (input->size == 0)
        buffer_free(input);
    bool is_half_sent = pause == PAUSE_STARVED && !connection->input_ended &&
                        input->size + transport_pending(&connection->transport) > 0;
    if (!is_half_sent || taken > 0 || !connection->input_since)
        connection->input_since = is_half_sent ? clock_now() : 0;
    return pause;
}

static void on_allocate(uv_handle_t *handle, size_t suggested, uv_buf_t *buffer)
{
    (void)suggested;
    Server *server = handle->loop->data;
    *buffer = (uv_buf_t){.base = server->read_buffer, .len = sizeof server->read_buffer};
}

static void review_deadline(Connection *connection)
{
    bool is_stranger = (!is_trusted(connection) && connection->role == ROLE_NONE) ||
                       connection->transport.dialect == DIALECT_HTTP ||
                       connection->transport.dialect == DIALECT_OVERLONG;
    if (!is_stranger || !connection->stranger_since)
        connection->stranger_since = is_stranger ? clock_now() : 0;
}

static void receive(Connection *connection, const uint8_t *bytes, size_t size)
{
    connection->server->counters.bytes_in += size;
    Arrival arrival = {connection->server, &connection->socket, limits_of(connection),
                       &connection->input};
    Reception reception = transport_receive(&connection->transport, &arrival, bytes, size);
    review_deadline(connection);
    if (connection->input.failed) {
        connection_close(connection, PARTING_MEMORY);
    } else if (reception == RECEPTION_REFUSED) {
        refuse_bytes(connection, FRAME_FOREIGN);
    } else if (reception == RECEPTION_ENDED) {
        connection->input_ended = true;
        views_end_all(connection);
    }
}

static void on_read(uv_stream_t *stream, ssize_t size, const uv_buf_t *buffer)
{
    Connection *connection = stream->data;
    if (size == UV_EOF)
        connection->input_ended = true;
    else if (size < 0)
        connection_close(connection, PARTING_CLIENT);
    else
        receive(connection, (const uint8_t *)buffer->base, (size_t)size);
    take_turn(connection);
}

static void set_reading(Connection *connection, bool reading)
{
    if (reading && !connection->reading)
        uv_read_start(stream_of(connection), on_allocate, on_read);
    else if (!reading && connection->reading)
        uv_read_stop(stream_of(connection));
    connection->reading = reading;
}

static void take_turn(Connection *connection)
{
    if (connection->closing) {
        free_if_finished(connection);
        return;
    }
    borrow_output(connection);
    if (connection->wants_room) {
        connection->wants_room = false;
        watches_flush(connection);
    }
    tasks_resume_queued(connection);
    Pause pause = take_requests(connection);
    views_advance(connection);
    if (!connection->closing)
        send_output(connection);
    quota_count_buffers(connection);
    if (connection->closing)
        return;

    /* A WebSocket's pings pile up output without leaving any input. */
    bool is_flooding = connection->transport.websocket && connection_is_clogged(connection);
    set_reading(connection, pause == PAUSE_STARVED && !connection->input_ended && !is_flooding);
    bool is_drained = connection->sending.size == 0;
    if (connection->transport.dialect == DIALECT_OVERLONG && is_drained)
        shutdown(connection_descriptor(connection), SHUT_WR);
    if ((pause != PAUSE_STARVED && !is_behind(connection)) ||
        (connection->wants_room && is_drained) || tasks_can_resume(connection)) {
        connection_wake(connection);
    } else if (pause == PAUSE_STARVED && connection->input_ended && is_drained &&
               connection->task_count == 0 && !views_are_busy(connection)) {
        say_goodbye(connection, false);
        connection_close(connection, connection->server->stopping ? PARTING_STOP : PARTING_CLIENT);
    }
}

void connections_take_turns(Server *server)
{
    /* Those that wake meanwhile wait for the next round, after the sockets have been polled. */
    CDS_LIST_HEAD(round);
    cds_list_splice(&server->waiting, &round);
    CDS_INIT_LIST_HEAD(&server->waiting);
    uv_idle_stop(&server->turn);
    while (!cds_list_empty(&round)) {
        Connection *connection = CONTAINER_OF(round.next, Connection, turn_link);
        cds_list_del_init(&connection->turn_link);
        take_turn(connection);
    }
}

static void on_idle(uv_idle_t *handle)
{
    connections_take_turns(handle->loop->data);
}

void connection_wake(Connection *connection)
{
    if (!cds_list_empty(&connection->turn_link))
        return;
    cds_list_add_tail(&connection->turn_link, &connection->server->waiting);
    uv_idle_start(&connection->server->turn, on_idle);
}

void connection_wind_down(Connection *connection)
{
    connection->input_ended = true;
    buffer_free(&connection->input);
    views_end_all(connection);
    connection_wake(connection);
}

void connections_each(Server *server, void (*visit)(Connection *connection))
{
    Connection *connection;
    cds_list_for_each_entry (connection, &server->connections, link)
        visit(connection);
}

void connection_grant(Connection *connection, Role role)
{
    connection->role = role;
    connection->has_token = true;
    review_deadline(connection);
    if (role < ROLE_READ)
        watches_end_all(connection);
}

void connection_revoke(Connection *connection)
{
    Role role = connection->role = connection->server->anonymous;
    connection->has_token = false;
    review_deadline(connection);
    /* To end them in silence would leave the client with stale terrain. */
    if ((role < ROLE_READ && connection->watch_count > 0) ||
        (role < ROLE_VIEW && !cds_list_empty(&connection->views)))
        connection_close(connection, PARTING_TOKEN);
}

static void welcome(Connection *connection)
{
    Server *server = connection->server;
    struct sockaddr_storage peer = peer_of(connection);
    server->counters.connections++;
    connection->checked_at = clock_now();
    connection->role = server->anonymous;
    connection->is_local = endpoint_is_loopback(&peer);
    review_deadline(connection);
    uv_tcp_nodelay(&connection->socket, 1);
    uv_tcp_keepalive(&connection->socket, 1, KEEPALIVE_SECONDS);
    set_reading(connection, true);
}

void connection_accept(Server *server)
{
    Connection *connection = calloc(1, sizeof *connection);
    server->accept_is_owed = !connection;
    if (!connection) {
        log_write(LOG_ERROR, "cannot accept a connection: out of memory");
        return;
    }
    connection->server = server;
    uv_tcp_init(&server->loop, &connection->socket);
    connection->socket.data = connection;
    connection->backup.fd = -1;
    for (int tier = 0; tier < JOB_CLASS_COUNT; tier++)
        job_queue_init(&connection->lanes[tier], (JobClass)tier);
    job_queue_init(&connection->clerk_lane, JOB_QUERY);
    CDS_INIT_LIST_HEAD(&connection->queued);
    CDS_INIT_LIST_HEAD(&connection->watches);
    CDS_INIT_LIST_HEAD(&connection->views);
    CDS_INIT_LIST_HEAD(&connection->tasks);
    CDS_INIT_LIST_HEAD(&connection->turn_link);
    cds_list_add_tail(&connection->link, &server->connections);
    server->connection_count++;

    if (uv_accept((uv_stream_t *)&server->listener, stream_of(connection)) != 0) {
        connection_close(connection, PARTING_CLIENT);
    } else if (server->connection_count > server->connection_limit) {
        connection_close(connection, PARTING_FULL);
    } else {
        welcome(connection);
    }
}
