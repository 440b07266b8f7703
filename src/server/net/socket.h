/* A client's TCP socket: bytes in and out, and nothing of what they mean. Loop thread only. */
#pragma once

#include <uv.h>

#include "base/buffer.h"
#include "base/util.h"

typedef struct Socket Socket;

typedef struct SocketEvents {
    void (*received)(Socket *socket, const uint8_t *bytes, size_t size); /* it borrows the bytes */
    void (*input_ended)(Socket *socket);
    void (*drained)(Socket *socket); /* the kernel has taken what had to wait */
    void (*failed)(Socket *socket);
    void (*closed)(Socket *socket); /* after socket_close(); the last event */
} SocketEvents;

/* What the sockets of one loop share. */
typedef struct Sockets {
    const SocketEvents *events;
    uint64_t bytes_in, bytes_out;
    Buffer spare; /* lent out for each turn's output, so that few replies allocate */
    char read_buffer[64 * KIB];
} Sockets;

struct Socket {
    uv_tcp_t tcp;
    Sockets *shared;
    bool is_reading;
    uv_write_t write;
    Buffer sending;      /* what the kernel could not take at once; libuv has it */
    int64_t stuck_since; /* when that last moved; 0 if there is none */
    size_t unread;       /* at the last socket_stuck_time() */
};

/* Call socket_close() whether or not this fails. */
bool socket_accept(Socket *socket, Sockets *shared, uv_stream_t *listener);

/* Drops what is unsent. */
void socket_close(Socket *socket);

void socket_set_reading(Socket *socket, bool is_reading);

/* Sends the bytes and empties the buffer, unless earlier ones are still waiting. False on failure.
 */
bool socket_send(Socket *socket, Buffer *bytes);

/* Tells the peer that nothing more will be sent. */
void socket_end_output(const Socket *socket);

/* The kernel would take megabytes for a slow reader, which would be stale on arrival. */
void socket_keep_kernel_queue_short(const Socket *socket);

struct sockaddr_storage socket_peer(const Socket *socket);
struct sockaddr_storage socket_local(const Socket *socket);

/* How long the peer has read nothing of the output that is waiting. Call it often. */
int64_t socket_stuck_time(Socket *socket);

/* Whether the kernel holds bytes that it has not sent yet. */
bool socket_kernel_is_behind(const Socket *socket);

/* Whether the peer's kernel has acknowledged nothing for that long, though it was sent something.
 */
bool socket_peer_is_dead(const Socket *socket, int64_t time);

/* Empties a buffer, and keeps its memory as the spare if that is of use. */
void sockets_recycle(Sockets *shared, Buffer *buffer);
