/* The table of methods, which scripts/generate writes from proto/protocol.toml. */
#pragma once

#include "server/session/call.h"
#include "wire/protocol.gen.h"

typedef struct Method {
    const char *name;
    bool (*serve)(Call *call); /* checks the arguments, and then calls the method */
    Role role;                 /* the least that may call it */
} Method;

extern const Method method_table[PROTOCOL_METHOD_COUNT];
