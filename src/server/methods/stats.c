#include "server/methods/methods.h"
#include "server/session/metrics.h"

static void pack_metrics(Buffer *out, const Metric *metrics, size_t count)
{
    pack_map(out, count);
    for (size_t i = 0; i < count; i++)
        put_uint(out, metrics[i].key, metrics[i].value);
}

bool method_stats(Call *call)
{
    static const char *const keys[] = {NULL};
    if (!args_ok(args_open(call->args, keys, 0, &call->error)))
        return false;
    metrics_visit(call->session->service, pack_metrics, call_reply(call));
    return true;
}
