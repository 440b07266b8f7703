#include "server/dispatch.h"

#include "base/text.h"
#include "server/methods/methods.h"
#include "server/session/quota.h"

typedef struct Method {
    const char *name;
    Role role; /* the least that may call it */
    bool (*serve)(Call *call);
    bool always_adds_work; /* so it is refused while the daemon is busy */
} Method;

static const Method methods[] = {
    {"chunk", ROLE_VIEW, method_chunk, true},
    {"ray", ROLE_READ, method_ray, true},
    {"rays", ROLE_READ, method_rays, true},
    {"height", ROLE_READ, method_height, true},
    {"sample", ROLE_READ, method_sample, true},
    {"sweep", ROLE_READ, method_sweep, true},
    {"edit", ROLE_EDIT, method_edit, true},
    {"view", ROLE_VIEW, method_view, false},
    {"hello", ROLE_NONE, method_hello, false},
    {"cancel", ROLE_VIEW, method_cancel, false},
    {"watch", ROLE_READ, method_watch, true},
    {"unwatch", ROLE_READ, method_unwatch, false},
    {"stats", ROLE_READ, method_stats, false},
    {"log", ROLE_EDIT, method_log, true},
    {"backup", ROLE_EDIT, method_backup, true},
    {"ticket", ROLE_EDIT, method_ticket, false},
    {"heartbeat", ROLE_NONE, method_heartbeat, false},
};

_Static_assert(COUNT_OF(methods) + 1 == METHOD_COUNT, "each method has its counters");

void dispatch_name_counters(Counters *counters)
{
    for (size_t i = 0; i < METHOD_COUNT; i++)
        counters->methods[i].name = i < COUNT_OF(methods) ? methods[i].name : "unknown";
}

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
    MethodCounters *counters = call->session->service->counters.methods;
    call->stopwatch = stopwatch_start(&counters[method ? method - methods : METHOD_COUNT - 1]);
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
    return (!method->always_adds_work || quota_admit(call->session, &call->error)) &&
           method->serve(call);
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
