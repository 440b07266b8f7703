/* WebSocket framing, with no I/O: one binary frame holds one MessagePack-RPC message.
 * It belongs to its connection's thread. */
#pragma once

#include <stdbool.h>

#include "base/buffer.h"
#include "wire/frame.h"

typedef struct WebSocket WebSocket;

/* NULL when out of memory. */
WebSocket *websocket_create(void);
void websocket_destroy(WebSocket *socket);

typedef enum Unwrapped {
    UNWRAPPED_OPEN,
    UNWRAPPED_CLOSED, /* by the client */
    UNWRAPPED_REFUSED,
} Unwrapped;

/* Appends to `messages` each that these bytes complete, and to `wire` any pong or closing frame. */
Unwrapped websocket_unwrap(WebSocket *socket, const uint8_t *bytes, size_t size, FrameLimits limits,
                           Buffer *messages, Buffer *wire);

/* The memory that it holds between messages. */
size_t websocket_bytes(const WebSocket *socket);

/* The memory that it holds besides, for a message that is not yet whole. */
size_t websocket_pending(const WebSocket *socket);

/* Appends a frame for each of the whole messages. */
void websocket_wrap(WebSocket *socket, const Buffer *messages, Buffer *wire);

/* From now on a longer message is wrapped as several `part` notifications; with 0, none is. A
 * browser shows a script nothing of a message until it is whole, so a slow link could pass for a
 * silent one. */
void websocket_use_parts(WebSocket *socket, size_t part_bytes);

/* Appends a ping. */
void websocket_ping(WebSocket *socket, Buffer *wire);

/* Appends a closing frame, unless one was sent. */
void websocket_send_close(WebSocket *socket, bool is_refusal, Buffer *wire);
