#include "server/methods/methods.gen.h"
#include "server/session/metrics.h"

static void pack_metrics(Buffer *out, const Metric *metrics, size_t count)
{
    pack_map(out, count);
    for (size_t i = 0; i < count; i++) {
        pack_string(out, metrics[i].key);
        pack_uint(out, metrics[i].value);
    }
}

bool method_stats(Call *call)
{
    metrics_visit(call->session->service, pack_metrics, call_reply(call));
    return true;
}
