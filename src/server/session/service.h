/* What all sessions share. Loop thread only. */
#pragma once

#include "engine/world.h"
#include "server/net/connection.h"
#include "server/session/counters.h"
#include "server/session/tokens.h"
#include "wire/value.h"

typedef struct Service {
    const Config *config;
    World *world;
    Connections *connections;
    Tokens tokens;
    Role anonymous;    /* of a session that has shown no token */
    size_t work_bytes; /* see quota.h */
    Counters counters;
    int64_t started_at;
    msgpack_zone zone; /* holds the message in hand */
} Service;
