#include "server/call.h"

bool method_stats(Call *call)
{
    static const char *const keys[] = {NULL};
    if (!args_ok(args_open(call->args, keys, 0, &call->error)))
        return false;
    Figures figures = server_figures(call->server);
    Buffer *out = call_reply(call);
    pack_map(out, FIGURE_COUNT);
    for (int i = 0; i < FIGURE_COUNT; i++)
        put_uint(out, figures.items[i].name, figures.items[i].value);
    return true;
}
