/* Turns a socket's bytes into a stream of MessagePack-RPC messages and back, whether they come bare
 * or in a WebSocket, and answers plain HTTP. The first byte tells which. It does no I/O.
 * Loop thread only. All zeros is a new one. */
#pragma once

#include "server/web/site.h"
#include "server/web/websocket.h"

typedef enum Dialect {
    DIALECT_UNKNOWN,
    DIALECT_BARE,
    DIALECT_HTTP, /* until its request is whole */
    DIALECT_WEBSOCKET,
    /* An HTTP head was too long, and the rest of it is dropped as it comes. To close with bytes
     * unread would reset the connection, and the client could miss the response. */
    DIALECT_OVERLONG,
    DIALECT_FINISHED,
} Dialect;

typedef struct Transport {
    Dialect dialect;
    Buffer head; /* of an HTTP request */
    Buffer wire; /* ready to send */
    WebSocket *websocket;
} Transport;

typedef enum Reception {
    RECEPTION_OPEN,
    RECEPTION_ENDED,   /* no more is to be read; send what is left, and close */
    RECEPTION_REFUSED, /* send what can be sent at once, and close */
} Reception;

typedef struct Arrival {
    const Server *server;
    const uv_tcp_t *socket;
    FrameLimits limits;
    Buffer *messages; /* appended to */
} Arrival;

Reception transport_receive(Transport *transport, const Arrival *arrival, const uint8_t *bytes,
                            size_t size);

/* Empties `messages` into `wire`. */
void transport_send(Transport *transport, Buffer *messages);

/* Adds to `wire` whatever the dialect says before a close. */
void transport_say_goodbye(Transport *transport, bool for_cause);

/* The bytes that it holds of a message that is not yet whole. */
size_t transport_pending(const Transport *transport);

void transport_free(Transport *transport);
