#include "server/methods/methods.gen.h"
#include "server/session/metrics.h"

static void pack_metrics(Buffer *out, const Metrics *metrics)
{
    pack_map(out, METRIC_COUNT + metrics->holder_count);
    for (size_t i = 0; i < METRIC_COUNT; i++) {
        pack_string(out, metrics->all[i].key);
        pack_uint(out, metrics->all[i].value);
    }
    for (size_t i = 0; i < metrics->holder_count; i++) {
        const Holder *holder = &metrics->holders[i];
        char key[sizeof holder->name + 32];
        snprintf(key, sizeof key, "%s:%s", holder->kind, holder->name);
        pack_string(out, key);
        pack_uint(out, holder->bytes);
    }
}

bool method_stats(Call *call)
{
    Metrics metrics;
    metrics_take(call->session, call->session->credential == CREDENTIAL_ROLE_TOKEN, &metrics);
    pack_metrics(call_reply(call), &metrics);
    return true;
}
