/* A request, while its method runs. Loop thread only.
 *
 * A method either replies at once, or starts a task, or returns false with the call's error set. */
#pragma once

#include "server/session/session.h"
#include "wire/args.h"
#include "wire/rpc.h"

/* Lasts only while its method runs, and so do its arguments. */
typedef struct Call {
    Session *session;
    World *world;
    uint32_t id;
    const Value *args;
    Stopwatch stopwatch;
    Error error;
} Call;

/* Starts the reply; the method writes one value to the buffer. */
static inline Buffer *call_reply(Call *call)
{
    Buffer *out = &call->session->connection.output;
    stopwatch_stop(call->stopwatch, ERROR_NONE);
    rpc_begin_reply(out, call->id);
    return out;
}
