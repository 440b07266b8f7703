#include "server/call.h"

#include "base/text.h"

typedef struct Method {
    const char *name;
    Role role; /* the least that may call it */
    bool (*serve)(Call *call);
} Method;

static const Method methods[] = {
    {"chunk", ROLE_VIEW, method_chunk},   {"ray", ROLE_READ, method_ray},
    {"rays", ROLE_READ, method_rays},     {"height", ROLE_READ, method_height},
    {"sample", ROLE_READ, method_sample}, {"sweep", ROLE_READ, method_sweep},
    {"edit", ROLE_EDIT, method_edit},     {"view", ROLE_VIEW, method_view},
    {"hello", ROLE_NONE, method_hello},   {"cancel", ROLE_VIEW, method_cancel},
    {"watch", ROLE_READ, method_watch},   {"unwatch", ROLE_READ, method_unwatch},
    {"stats", ROLE_READ, method_stats},   {"log", ROLE_EDIT, method_log},
    {"backup", ROLE_EDIT, method_backup}, {"ticket", ROLE_EDIT, method_ticket},
};

static const Method *find_method(Text name, Error *error)
{
    const char *names[COUNT_OF(methods) + 1] = {0};
    for (size_t i = 0; i < COUNT_OF(methods); i++) {
        if (text_is(name, methods[i].name))
            return &methods[i];
        names[i] = methods[i].name;
    }
    error_set(error, ERROR_UNKNOWN_METHOD, "unknown method %s; the nearest is %s",
              text_quote(name.bytes, name.size).text, text_nearest(names, name.bytes, name.size));
    return NULL;
}

static bool serve(Call *call, const Message *request)
{
    const Method *method = find_method(request->method, &call->error);
    if (!method)
        return false;
    if (call->connection->role < method->role) {
        return FAIL(&call->error, ERROR_UNAUTHORIZED,
                    "%s needs the %s role, and this connection has %s; give that token to hello",
                    method->name, role_names[method->role], role_names[call->connection->role]);
    }
    List parameters = {0};
    if ((request->body->type != MSGPACK_OBJECT_NIL && !value_list(request->body, &parameters)) ||
        parameters.count > 1) {
        return FAIL(&call->error, ERROR_BAD_REQUEST,
                    "the parameters must be a list that holds one map of arguments");
    }
    call->args = parameters.count > 0 ? parameters.items : NULL;
    return method->serve(call);
}

bool call_dispatch(Connection *connection, const uint8_t *message, size_t size)
{
    Server *server = connection->server;
    Message request;
    bool valid = rpc_read(message, size, &server->zone, &request) && request.type != MESSAGE_REPLY;
    if (valid && request.type == MESSAGE_REQUEST) {
        Call call = {.server = server, .connection = connection, .id = request.id};
        server->counters.requests++;
        if (!serve(&call, &request)) {
            server->counters.errors++;
            rpc_write_error(&connection->output, call.id, &call.error);
        }
    }
    msgpack_zone_clear(&server->zone);
    return valid;
}

Buffer *call_reply(Call *call)
{
    rpc_begin_reply(&call->connection->output, call->id);
    return &call->connection->output;
}

bool method_cancel(Call *call)
{
    static const char *const keys[] = {"id", NULL};
    Args args = args_open(call->args, keys, 1, &call->error);
    int64_t id;
    if (!args_integer(args, "id", 0, UINT32_MAX, &id))
        return false;
    bool cancelled = tasks_cancel(call->connection, (uint32_t)id);
    Buffer *out = call_reply(call);
    pack_map(out, 1);
    put_bool(out, "cancelled", cancelled);
    return true;
}
