#include "server/net/socket.h"

#include <linux/sockios.h>
#include <netinet/tcp.h>
#include <sys/ioctl.h>

#include "server/limits.h"

#define MOST_SPARE (2 * MAX_UNSENT_BYTES)

enum {
    KEEPALIVE_SECONDS = 60,
    SHORT_KERNEL_QUEUE = 128 * 1024,
};

static uv_stream_t *stream_of(Socket *socket)
{
    return (uv_stream_t *)&socket->tcp;
}

/* −1 once it is closing. */
static int descriptor_of(const Socket *socket)
{
    uv_os_fd_t descriptor = -1;
    uv_fileno((const uv_handle_t *)&socket->tcp, &descriptor);
    return descriptor;
}

bool socket_accept(Socket *socket, Sockets *shared, uv_stream_t *listener)
{
    socket->shared = shared;
    uv_tcp_init(listener->loop, &socket->tcp);
    socket->tcp.data = socket;
    if (uv_accept(listener, stream_of(socket)) != 0)
        return false;
    uv_tcp_nodelay(&socket->tcp, 1);
    uv_tcp_keepalive(&socket->tcp, 1, KEEPALIVE_SECONDS);
    return true;
}

static void on_closed(uv_handle_t *handle)
{
    Socket *socket = handle->data;
    socket->shared->events->closed(socket);
}

void socket_close(Socket *socket)
{
    uv_close((uv_handle_t *)&socket->tcp, on_closed);
    /* Once the handle is closing, libuv leaves these bytes alone. */
    buffer_free(&socket->sending);
}

static void on_allocate(uv_handle_t *handle, size_t suggested, uv_buf_t *buffer)
{
    (void)suggested;
    Sockets *shared = ((Socket *)handle->data)->shared;
    *buffer = (uv_buf_t){.base = shared->read_buffer, .len = sizeof shared->read_buffer};
}

static void on_read(uv_stream_t *stream, ssize_t size, const uv_buf_t *buffer)
{
    Socket *socket = stream->data;
    const SocketEvents *events = socket->shared->events;
    if (size == UV_EOF) {
        events->input_ended(socket);
    } else if (size < 0) {
        events->failed(socket);
    } else {
        socket->shared->bytes_in += (size_t)size;
        events->received(socket, (const uint8_t *)buffer->base, (size_t)size);
    }
}

void socket_set_reading(Socket *socket, bool is_reading)
{
    if (is_reading && !socket->is_reading)
        uv_read_start(stream_of(socket), on_allocate, on_read);
    else if (!is_reading && socket->is_reading)
        uv_read_stop(stream_of(socket));
    socket->is_reading = is_reading;
}

static void on_written(uv_write_t *write, int status)
{
    Socket *socket = write->handle->data;
    buffer_free(&socket->sending);
    socket->stuck_since = 0;
    if (status < 0)
        socket->shared->events->failed(socket);
    else
        socket->shared->events->drained(socket);
}

void sockets_recycle(Sockets *shared, Buffer *buffer)
{
    if (buffer->capacity > shared->spare.capacity && buffer->capacity <= MOST_SPARE &&
        !buffer->failed) {
        Buffer smaller = shared->spare;
        shared->spare = (Buffer){.data = buffer->data, .capacity = buffer->capacity};
        *buffer = smaller;
    }
    buffer_free(buffer);
}

/* What waits for a slow reader should not hold more memory than it needs. */
static void keep_unsent(Sockets *shared, Buffer *buffer, size_t sent)
{
    Buffer rest = {0};
    if (buffer->size - sent < buffer->capacity / 2 &&
        buffer_append(&rest, buffer->data + sent, buffer->size - sent)) {
        sockets_recycle(shared, buffer);
        *buffer = rest;
    } else {
        buffer_consume(buffer, sent);
    }
}

bool socket_send(Socket *socket, Buffer *bytes)
{
    if (bytes->size == 0 || socket->sending.size > 0)
        return true;
    socket->shared->bytes_out += bytes->size;
    const ssize_t sent = send(descriptor_of(socket), bytes->data, bytes->size, MSG_NOSIGNAL);
    if (sent == (ssize_t)bytes->size) {
        sockets_recycle(socket->shared, bytes);
        return true;
    }
    /* The rest goes to libuv after an error too, which libuv then meets and reports. */
    keep_unsent(socket->shared, bytes, (size_t)MAX(sent, 0));
    uv_buf_t rest = {.base = (char *)bytes->data, .len = bytes->size};
    if (uv_write(&socket->write, stream_of(socket), &rest, 1, on_written) != 0)
        return false;
    socket->sending = *bytes;
    socket->stuck_since = clock_now();
    *bytes = (Buffer){0};
    return true;
}

void socket_end_output(const Socket *socket)
{
    shutdown(descriptor_of(socket), SHUT_WR);
}

void socket_keep_kernel_queue_short(const Socket *socket)
{
    setsockopt(descriptor_of(socket), IPPROTO_TCP, TCP_NOTSENT_LOWAT, &(int){SHORT_KERNEL_QUEUE},
               sizeof(int));
}

struct sockaddr_storage socket_peer(const Socket *socket)
{
    struct sockaddr_storage peer = {0};
    uv_tcp_getpeername(&socket->tcp, (struct sockaddr *)&peer, &(int){sizeof peer});
    return peer;
}

struct sockaddr_storage socket_local(const Socket *socket)
{
    struct sockaddr_storage local = {0};
    uv_tcp_getsockname(&socket->tcp, (struct sockaddr *)&local, &(int){sizeof local});
    return local;
}

int64_t socket_stuck_time(Socket *socket)
{
    if (!socket->stuck_since) {
        socket->unread = 0;
        return 0;
    }
    /* The kernel's share counts too: a slow reader may take minutes to make room in it. */
    int in_kernel = 0;
    ioctl(descriptor_of(socket), SIOCOUTQ, &in_kernel);
    const size_t unread = uv_stream_get_write_queue_size(stream_of(socket)) + (size_t)in_kernel;
    if (unread > 0 && unread < socket->unread)
        socket->stuck_since = clock_now();
    socket->unread = unread;
    return clock_now() - socket->stuck_since;
}

bool socket_kernel_is_behind(const Socket *socket)
{
    int unsent = 0;
    ioctl(descriptor_of(socket), SIOCOUTQNSD, &unsent);
    return unsent > 0;
}

bool socket_peer_is_dead(const Socket *socket, int64_t time)
{
    struct tcp_info info = {0};
    getsockopt(descriptor_of(socket), IPPROTO_TCP, TCP_INFO, &info, &(socklen_t){sizeof info});
    return info.tcpi_retransmits > 0 && info.tcpi_last_ack_recv * MILLISECOND > time;
}
