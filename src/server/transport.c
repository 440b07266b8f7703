#include "server/transport.h"

static Reception unwrap(Transport *transport, const Arrival *arrival, const uint8_t *bytes,
                        size_t size)
{
    Unwrapped state = websocket_unwrap(transport->websocket, bytes, size, arrival->limits,
                                       arrival->messages, &transport->wire);
    if (state == UNWRAPPED_OPEN)
        return RECEPTION_OPEN;
    transport->dialect = DIALECT_FINISHED;
    return state == UNWRAPPED_CLOSED ? RECEPTION_ENDED : RECEPTION_REFUSED;
}

static Reception read_head(Transport *transport, const Arrival *arrival)
{
    HttpRequest request;
    size_t length;
    Buffer *head = &transport->head;
    FrameStatus status = http_read(head->data, head->size, &request, &length);
    if (status == FRAME_PARTIAL)
        return RECEPTION_OPEN;
    transport->dialect = DIALECT_FINISHED;
    if (status != FRAME_WHOLE) {
        site_refuse(status, &transport->wire);
        buffer_free(head);
        if (status != FRAME_TOO_LARGE)
            return RECEPTION_REFUSED;
        transport->dialect = DIALECT_OVERLONG;
        return RECEPTION_OPEN;
    }
    struct sockaddr_storage local = {0};
    uv_tcp_getsockname(arrival->socket, (struct sockaddr *)&local, &(int){sizeof local});
    if (!site_respond(arrival->server, &request, &local, &transport->wire)) {
        buffer_free(head);
        return RECEPTION_ENDED;
    }

    transport->websocket = websocket_create();
    if (!transport->websocket)
        return RECEPTION_REFUSED;
    transport->dialect = DIALECT_WEBSOCKET;
    Reception reception = unwrap(transport, arrival, head->data + length, head->size - length);
    buffer_free(head);
    return reception;
}

Reception transport_receive(Transport *transport, const Arrival *arrival, const uint8_t *bytes,
                            size_t size)
{
    if (transport->dialect == DIALECT_UNKNOWN && size > 0)
        transport->dialect = bytes[0] >= 'A' && bytes[0] <= 'Z' ? DIALECT_HTTP : DIALECT_BARE;
    switch (transport->dialect) {
    case DIALECT_BARE:
        buffer_append(arrival->messages, bytes, size);
        return RECEPTION_OPEN;
    case DIALECT_HTTP:
        return buffer_append(&transport->head, bytes, size) ? read_head(transport, arrival)
                                                            : RECEPTION_REFUSED;
    case DIALECT_WEBSOCKET:
        return unwrap(transport, arrival, bytes, size);
    default:
        return RECEPTION_OPEN;
    }
}

void transport_send(Transport *transport, Buffer *messages)
{
    Buffer *wire = &transport->wire;
    if (messages->failed) {
        wire->failed = true;
    } else if (transport->dialect == DIALECT_WEBSOCKET) {
        websocket_wrap(transport->websocket, messages, wire);
    } else if (transport->dialect == DIALECT_BARE && !wire->data && messages->size > 0) {
        *wire = *messages;
        *messages = (Buffer){0};
    } else if (transport->dialect == DIALECT_BARE) {
        buffer_append(wire, messages->data, messages->size);
    }
    messages->size = 0;
}

void transport_say_goodbye(Transport *transport, bool for_cause)
{
    if (transport->dialect == DIALECT_WEBSOCKET)
        websocket_say_goodbye(transport->websocket, for_cause, &transport->wire);
}

size_t transport_pending(const Transport *transport)
{
    return transport->head.size +
           (transport->websocket ? websocket_pending(transport->websocket) : 0);
}

void transport_free(Transport *transport)
{
    buffer_free(&transport->head);
    buffer_free(&transport->wire);
    websocket_destroy(transport->websocket);
    *transport = (Transport){.dialect = DIALECT_FINISHED};
}
