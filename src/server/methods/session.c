/* `heartbeat` and `cancel`. */
#include "server/limits.h"
#include "server/methods/methods.h"
#include "server/session/task.h"

bool method_heartbeat(Call *call)
{
    static const char *const keys[] = {"interval_ms", "part_bytes", NULL};
    Args args = args_open(call->args, keys, 1, &call->error);
    int64_t interval_ms = 0;
    int64_t part_bytes = 0;
    args_integer(args, "interval_ms", 0, PING_MS, &interval_ms);
    args_integer(args, "part_bytes", KIB, MAX_REPLY_BYTES, &part_bytes);
    if (!args_ok(args))
        return false;
    session_set_heartbeat(call->session, interval_ms * MILLISECOND);
    connection_use_parts(&call->session->connection, (size_t)part_bytes);
    pack_map(call_reply(call), 0);
    return true;
}

bool method_cancel(Call *call)
{
    static const char *const keys[] = {"id", NULL};
    Args args = args_open(call->args, keys, 1, &call->error);
    int64_t id;
    if (!args_integer(args, "id", 0, UINT32_MAX, &id))
        return false;
    bool cancelled = tasks_cancel(call->session, (uint32_t)id);
    Buffer *out = call_reply(call);
    pack_map(out, 1);
    put_bool(out, "cancelled", cancelled);
    return true;
}
