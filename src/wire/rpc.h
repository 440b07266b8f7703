/* MessagePack-RPC envelopes. */
#pragma once

#include "base/error.h"
#include "wire/pack.h"
#include "wire/value.h"

typedef enum MessageType {
    MESSAGE_REQUEST,
    MESSAGE_REPLY,
    MESSAGE_NOTIFICATION,
} MessageType;

/* A Message points into the bytes and the zone that it was read with. */
typedef struct Message {
    MessageType type;
    uint32_t id;        /* of a request or a reply */
    Text method;        /* of a request or a notification */
    const Value *body;  /* the parameters, or the result */
    const Value *error; /* of a reply; NULL on success */
} Message;

/* Requires a whole message, as frame_scan() finds them. Returns false if it is not MessagePack-RPC,
 * or memory ran out. */
bool rpc_read(const uint8_t *data, size_t size, msgpack_zone *zone, Message *message);

/* Each writes a message's start; one value must follow: the arguments, or the result. */
void rpc_begin_request(Buffer *out, uint32_t id, const char *method);
void rpc_begin_notification(Buffer *out, const char *method);
void rpc_begin_reply(Buffer *out, uint32_t id);

void rpc_write_error(Buffer *out, uint32_t id, const Error *error);

/* Writes `[code, message]`. */
void pack_error(Buffer *out, const Error *error);
