#include "server/dispatch.h"

#include "base/text.h"
#include "server/method_table.h"

void dispatch_name_counters(Counters *counters)
{
    for (size_t i = 0; i < METHOD_COUNT; i++)
        counters->methods[i].name = i < PROTOCOL_METHOD_COUNT ? method_table[i].name : "unknown";
}

static const Method *find_method(Text name, Error *error)
{
    const char *names[PROTOCOL_METHOD_COUNT + 1] = {0};
    for (size_t i = 0; i < PROTOCOL_METHOD_COUNT; i++) {
        if (text_is(name, method_table[i].name))
            return &method_table[i];
        names[i] = method_table[i].name;
    }
    error_set(error, ERROR_UNKNOWN_METHOD, "unknown method %s; the nearest is %s",
              text_quote(name.bytes, name.size).text, text_nearest(names, name.bytes, name.size));
    return NULL;
}

static bool serve(Call *call, const Message *request)
{
    const Method *method = find_method(request->method, &call->error);
    MethodCounters *counters = call->session->service->counters.methods;
    call->stopwatch = stopwatch_start(&counters[method ? method - method_table : METHOD_COUNT - 1]);
    if (!method)
        return false;
    if (call->session->role < method->role) {
        return FAIL(&call->error, ERROR_UNAUTHORIZED,
                    "%s needs the %s role, and this connection has %s; give that token to hello",
                    method->name, role_names[method->role], role_names[call->session->role]);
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

bool dispatch(Session *session, const uint8_t *message, size_t size)
{
    Service *service = session->service;
    Message request;
    bool valid = rpc_read(message, size, &service->zone, &request) && request.type != MESSAGE_REPLY;
    if (valid && request.type == MESSAGE_REQUEST) {
        Call call = {session, service->world, .id = request.id};
        if (!serve(&call, &request)) {
            stopwatch_stop(call.stopwatch, call.error.code);
            rpc_write_error(&session->connection.output, call.id, &call.error);
        }
    }
    msgpack_zone_clear(&service->zone);
    return valid;
}
