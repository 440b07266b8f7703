#include "server/net/websocket.h"

#include <stdlib.h>
#include <string.h>
#include <wslay/wslay.h>

#include "base/allocation.h"
#include "base/util.h"
#include "wire/messages.gen.h"

enum {
    FRAGMENT_OVERHEAD = 128,    /* in wslay, even for an empty one */
    FRAME_CONTEXT_BYTES = 5120, /* wslay keeps this allocation to itself */
};

struct WebSocket {
    wslay_event_context_ptr context;
    bool refused;
    size_t part_bytes; /* or 0 */
    size_t pending;

    /* During a call. */
    const uint8_t *bytes;
    size_t size;
    FrameLimits limits;
    Buffer *messages, *wire;
};

static ssize_t give_bytes(wslay_event_context_ptr context, uint8_t *to, size_t room, int flags,
                          void *user)
{
    (void)flags;
    WebSocket *socket = user;
    size_t size = MIN(room, socket->size);
    if (size == 0) {
        wslay_event_set_error(context, WSLAY_ERR_WOULDBLOCK);
        return -1;
    }
    memcpy(to, socket->bytes, size);
    socket->bytes += size;
    socket->size -= size;
    return (ssize_t)size;
}

/* It takes everything, so wslay never has a queue. The buffer keeps note of a failure. */
static ssize_t take_bytes(wslay_event_context_ptr context, const uint8_t *bytes, size_t size,
                          int flags, void *user)
{
    (void)context, (void)flags;
    buffer_append(((WebSocket *)user)->wire, bytes, size);
    return (ssize_t)size;
}

static void refuse(WebSocket *socket, uint16_t code)
{
    socket->refused = true;
    wslay_event_queue_close(socket->context, code, NULL, 0);
    wslay_event_shutdown_read(socket->context);
}

static void on_frame(wslay_event_context_ptr context,
                     const struct wslay_event_on_frame_recv_start_arg *frame, void *user)
{
    (void)context;
    WebSocket *socket = user;
    if (!wslay_is_ctrl_frame(frame->opcode))
        socket->pending += MIN(frame->payload_length, socket->limits.bytes) + FRAGMENT_OVERHEAD;
}

size_t websocket_bytes(const WebSocket *socket)
{
    return allocation_size(socket) + allocation_size(socket->context) + FRAME_CONTEXT_BYTES;
}

size_t websocket_pending(const WebSocket *socket)
{
    return socket->pending;
}

static void on_message(wslay_event_context_ptr context,
                       const struct wslay_event_on_msg_recv_arg *message, void *user)
{
    (void)context;
    WebSocket *socket = user;
    if (wslay_is_ctrl_frame(message->opcode) || socket->refused)
        return;
    socket->pending = 0;
    size_t length = 0;
    FrameStatus status =
        frame_scan(&(FrameScanner){0}, message->msg, message->msg_length, socket->limits, &length);
    if (message->opcode != WSLAY_BINARY_FRAME)
        refuse(socket, WSLAY_CODE_UNSUPPORTED_DATA);
    else if (status == FRAME_TOO_LARGE)
        refuse(socket, WSLAY_CODE_MESSAGE_TOO_BIG);
    else if (status != FRAME_WHOLE || length != message->msg_length)
        refuse(socket, WSLAY_CODE_INVALID_FRAME_PAYLOAD_DATA);
    else
        buffer_append(socket->messages, message->msg, length);
}

WebSocket *websocket_create(void)
{
    static const struct wslay_event_callbacks callbacks = {.recv_callback = give_bytes,
                                                           .send_callback = take_bytes,
                                                           .on_frame_recv_start_callback = on_frame,
                                                           .on_msg_recv_callback = on_message};
    WebSocket *socket = calloc(1, sizeof *socket);
    if (socket && wslay_event_context_server_init(&socket->context, &callbacks, socket) == 0)
        return socket;
    free(socket);
    return NULL;
}

void websocket_destroy(WebSocket *socket)
{
    if (socket)
        wslay_event_context_free(socket->context);
    free(socket);
}

static void flush(WebSocket *socket, Buffer *wire)
{
    socket->wire = wire;
    wire->failed |= wslay_event_send(socket->context) != 0;
}

Unwrapped websocket_unwrap(WebSocket *socket, const uint8_t *bytes, size_t size, FrameLimits limits,
                           Buffer *messages, Buffer *wire)
{
    socket->bytes = bytes;
    socket->size = size;
    socket->limits = limits;
    socket->messages = messages;
    wslay_event_config_set_max_recv_msg_length(socket->context, limits.bytes);
    bool failed = wslay_event_recv(socket->context) != 0;
    flush(socket, wire);
    if (wslay_event_get_close_received(socket->context))
        return UNWRAPPED_CLOSED;
    return failed || !wslay_event_get_read_enabled(socket->context) ? UNWRAPPED_REFUSED
                                                                    : UNWRAPPED_OPEN;
}

static void send_message(WebSocket *socket, uint8_t opcode, const uint8_t *bytes, size_t size,
                         Buffer *wire)
{
    struct wslay_event_msg message = {opcode, bytes, size};
    wire->failed |= wslay_event_queue_msg(socket->context, &message) == WSLAY_ERR_NOMEM;
    flush(socket, wire);
}

static void send_parts(WebSocket *socket, const uint8_t *bytes, size_t size, Buffer *wire)
{
    Buffer part = {0};
    for (size_t at = 0; at < size && !wire->failed; at += socket->part_bytes) {
        part.size = 0;
        wire_notify_part(&part,
                         &(WirePart){size, {bytes + at, MIN(size - at, socket->part_bytes)}});
        wire->failed |= part.failed;
        send_message(socket, WSLAY_BINARY_FRAME, part.data, part.size, wire);
    }
    buffer_free(&part);
}

void websocket_use_parts(WebSocket *socket, size_t part_bytes)
{
    socket->part_bytes = part_bytes;
}

void websocket_ping(WebSocket *socket, Buffer *wire)
{
    send_message(socket, WSLAY_PING, NULL, 0, wire);
}

void websocket_wrap(WebSocket *socket, const Buffer *messages, Buffer *wire)
{
    size_t length = 0;
    for (size_t at = 0; at < messages->size; at += length) {
        if (frame_scan(&(FrameScanner){0}, messages->data + at, messages->size - at,
                       (FrameLimits){SIZE_MAX, SIZE_MAX}, &length) != FRAME_WHOLE)
            abort(); /* the daemon wrote a broken message */
        if (socket->part_bytes > 0 && length > socket->part_bytes)
            send_parts(socket, messages->data + at, length, wire);
        else
            send_message(socket, WSLAY_BINARY_FRAME, messages->data + at, length, wire);
    }
}

void websocket_send_close(WebSocket *socket, bool is_refusal, Buffer *wire)
{
    wslay_event_queue_close(
        socket->context, is_refusal ? WSLAY_CODE_POLICY_VIOLATION : WSLAY_CODE_GOING_AWAY, NULL, 0);
    flush(socket, wire);
}
