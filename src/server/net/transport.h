/* Turns a socket's bytes into a stream of messages and back, whether they come bare or in a
 * WebSocket, and hands plain HTTP requests on. The first byte tells which. It does no I/O.
 * Loop thread only. All zeros is a new one. */
#pragma once

#include "server/net/http.h"
#include "server/net/websocket.h"

typedef enum TransportState {
    TRANSPORT_UNKNOWN,
    TRANSPORT_BARE,
    TRANSPORT_HTTP, /* until its request is whole */
    TRANSPORT_WEBSOCKET,
    /* An HTTP head was too long, and the rest of it is dropped as it comes. To close with bytes
     * unread would reset the connection, and the client could miss the response. */
    TRANSPORT_OVERLONG,
    TRANSPORT_FINISHED,
} TransportState;

typedef struct Transport {
    TransportState state;
    Buffer head; /* of an HTTP request */
    Buffer wire; /* ready to send */
    WebSocket *websocket;
} Transport;

/* Where a transport puts what it receives. */
typedef struct Receiver {
    Buffer *messages; /* appended to */
    FrameLimits limits;

    /* Appends the response to a request, and returns whether that has begun a WebSocket. */
    bool (*respond)(void *context, const HttpRequest *request, Buffer *out);
    void *context;
} Receiver;

typedef enum ReceiveResult {
    RECEIVE_MORE,
    RECEIVE_ENDED,   /* no more is to be read; send what is left, and close */
    RECEIVE_REFUSED, /* send what can be sent at once, and close */
} ReceiveResult;

ReceiveResult transport_receive(Transport *transport, const Receiver *receiver,
                                const uint8_t *bytes, size_t size);

/* Empties `messages` into `wire`. */
void transport_send(Transport *transport, Buffer *messages);

/* Adds a WebSocket's closing frame to `wire`. */
void transport_send_close(Transport *transport, bool is_refusal);

/* The bytes that it holds of a message that is not yet whole. */
size_t transport_pending(const Transport *transport);

void transport_free(Transport *transport);
