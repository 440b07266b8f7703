#include "server/net/transport.h"

#include "server/net/response.h"

static ReceiveResult unwrap(Transport *transport, const Receiver *receiver, const uint8_t *bytes,
                            size_t size)
{
    Unwrapped unwrapped = websocket_unwrap(transport->websocket, bytes, size, receiver->limits,
                                           receiver->messages, &transport->wire);
    if (unwrapped == UNWRAPPED_OPEN)
        return RECEIVE_MORE;
    transport->state = TRANSPORT_FINISHED;
    return unwrapped == UNWRAPPED_CLOSED ? RECEIVE_ENDED : RECEIVE_REFUSED;
}

static ReceiveResult read_head(Transport *transport, const Receiver *receiver)
{
    HttpRequest request;
    size_t length;
    Buffer *head = &transport->head;
    FrameStatus status = http_read(head->data, head->size, &request, &length);
    if (status == FRAME_PARTIAL)
        return RECEIVE_MORE;
    transport->state = TRANSPORT_FINISHED;
    if (status != FRAME_WHOLE) {
        http_refuse(&transport->wire, status);
        buffer_free(head);
        if (status != FRAME_TOO_LARGE)
            return RECEIVE_REFUSED;
        transport->state = TRANSPORT_OVERLONG;
        return RECEIVE_MORE;
    }
    if (!receiver->respond(receiver->context, &request, &transport->wire)) {
        buffer_free(head);
        return RECEIVE_ENDED;
    }

    transport->websocket = websocket_create();
    if (!transport->websocket)
        return RECEIVE_REFUSED;
    transport->state = TRANSPORT_WEBSOCKET;
    ReceiveResult result = unwrap(transport, receiver, head->data + length, head->size - length);
    buffer_free(head);
    return result;
}

ReceiveResult transport_receive(Transport *transport, const Receiver *receiver,
                                const uint8_t *bytes, size_t size)
{
    if (transport->state == TRANSPORT_UNKNOWN && size > 0)
        transport->state = bytes[0] >= 'A' && bytes[0] <= 'Z' ? TRANSPORT_HTTP : TRANSPORT_BARE;
    switch (transport->state) {
    case TRANSPORT_BARE:
        buffer_append(receiver->messages, bytes, size);
        return RECEIVE_MORE;
    case TRANSPORT_HTTP:
        return buffer_append(&transport->head, bytes, size) ? read_head(transport, receiver)
                                                            : RECEIVE_REFUSED;
    case TRANSPORT_WEBSOCKET:
        return unwrap(transport, receiver, bytes, size);
    default:
        return RECEIVE_MORE;
    }
}

void transport_send(Transport *transport, Buffer *messages)
{
    Buffer *wire = &transport->wire;
    if (messages->failed) {
        wire->failed = true;
    } else if (transport->state == TRANSPORT_WEBSOCKET) {
        websocket_wrap(transport->websocket, messages, wire);
    } else if (transport->state == TRANSPORT_BARE && !wire->data && messages->size > 0) {
        *wire = *messages;
        *messages = (Buffer){0};
    } else if (transport->state == TRANSPORT_BARE) {
        buffer_append(wire, messages->data, messages->size);
    }
    messages->size = 0;
}

void transport_send_close(Transport *transport, bool is_refusal)
{
    if (transport->state == TRANSPORT_WEBSOCKET)
        websocket_send_close(transport->websocket, is_refusal, &transport->wire);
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
    *transport = (Transport){.state = TRANSPORT_FINISHED};
}
