/* The table of methods, which scripts/generate writes from proto/protocol.toml. */
#pragma once

#include "server/session/call.h"
#include "wire/protocol.gen.h"

typedef struct Method {
    const char *name;
    bool (*serve)(Call *call); /* checks the arguments, and then calls the method */
    Role role;                 /* the least that may call it */
    bool served_when_busy;     /* it is not refused when the daemon is short of memory */
} Method;

extern const Method method_table[PROTOCOL_METHOD_COUNT];
