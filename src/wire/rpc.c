#include "wire/rpc.h"

static bool read_id(const Value *value, uint32_t *id)
{
    int64_t integer;
    if (!value_integer(value, &integer) || integer < 0 || integer > UINT32_MAX)
        return false;
    *id = (uint32_t)integer;
    return true;
}

bool rpc_read(const uint8_t *data, size_t size, msgpack_zone *zone, Message *message)
{
    Value root;
    List parts;
    int64_t type;
    size_t offset = 0;
    if (msgpack_unpack((const char *)data, size, &offset, zone, &root) != MSGPACK_UNPACK_SUCCESS ||
        !value_list(&root, &parts) || parts.count < 3 || !value_integer(parts.items, &type) ||
        parts.count != (type == MESSAGE_NOTIFICATION ? 3 : 4))
        return false;

    const Value *part = parts.items;
    *message = (Message){.type = (MessageType)type, .body = &part[parts.count - 1]};
    switch (type) {
    case MESSAGE_REQUEST:
        return read_id(&part[1], &message->id) && value_text(&part[2], &message->method);
    case MESSAGE_REPLY:
        message->error = part[2].type == MSGPACK_OBJECT_NIL ? NULL : &part[2];
        return read_id(&part[1], &message->id);
    case MESSAGE_NOTIFICATION:
        return value_text(&part[1], &message->method);
    default:
        return false;
    }
}

static void begin_with_id(Buffer *out, MessageType type, uint32_t id)
{
    pack_array(out, 4);
    pack_uint(out, type);
    pack_uint(out, id);
}

void rpc_begin_request(Buffer *out, uint32_t id, const char *method)
{
    begin_with_id(out, MESSAGE_REQUEST, id);
    pack_string(out, method);
    pack_array(out, 1);
}

void rpc_begin_notification(Buffer *out, const char *method)
{
    pack_array(out, 3);
    pack_uint(out, MESSAGE_NOTIFICATION);
    pack_string(out, method);
    pack_array(out, 1);
}

void rpc_begin_reply(Buffer *out, uint32_t id)
{
    begin_with_id(out, MESSAGE_REPLY, id);
    pack_nil(out);
}

void rpc_write_error(Buffer *out, uint32_t id, const Error *error)
{
    begin_with_id(out, MESSAGE_REPLY, id);
    pack_error(out, error);
    pack_nil(out);
}

void pack_error(Buffer *out, const Error *error)
{
    pack_array(out, 2);
    pack_string(out, error_code_name(error->code));
    pack_string(out, error->message);
}
