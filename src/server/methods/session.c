/* `heartbeat` and `cancel`. */
#include "server/limits.h"
#include "server/methods/methods.gen.h"
#include "server/session/task.h"

bool method_heartbeat(Call *call, const WireHeartbeatArgs *args)
{
    session_set_heartbeat(call->session, (int64_t)args->interval_ms * MILLISECOND);
    connection_use_parts(&call->session->connection, args->part_bytes);
    wire_pack_empty(call_reply(call));
    return true;
}

bool method_cancel(Call *call, const WireCancelArgs *args)
{
    const WireCancelResult result = {tasks_cancel(call->session, (uint32_t)args->id)};
    wire_pack_cancel_result(call_reply(call), &result);
    return true;
}
