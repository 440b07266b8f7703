/* What all sessions share. Loop thread only. */
#pragma once

#include "engine/spawn.h"
#include "server/net/connection.h"
#include "server/session/counters.h"
#include "server/session/tenant.h"
#include "server/session/tokens.h"
#include "wire/value.h"

typedef struct Service {
    const Config *config;
    World *world;
    char ground[17]; /* the hash of its unedited ground, in hexadecimal */
    Sight sight;     /* for spawn_place() */
    Connections *connections;
    Tokens tokens;
    Role anonymous;            /* of a session that has shown no token */
    uint64_t revocations_seen; /* see world_revocations() */

    Tenants tenants;
    size_t buffer_bytes;  /* the part of what they hold that is messages */
    size_t fixed_bytes;   /* and the part that a connection takes when it is idle */
    size_t loading_bytes; /* set aside for the updates that are being made */
    size_t guest_count;   /* see session_is_guest() */

    Counters counters;
    int64_t started_at;
    msgpack_zone zone; /* holds the message in hand */
} Service;
