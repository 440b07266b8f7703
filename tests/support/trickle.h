/* A game's own transport, on a real socket, that moves only a few bytes at each call. */
#pragma once

#include "client/tcp.h"

typedef struct Trickle {
    Tcp tcp;
    size_t most; /* bytes at each call */
    char asked_for[64];
    int connects, closes;
    const char *send_failure; /* the next send returns this */
} Trickle;

/* It connects to `address`, whatever it is asked for. Free `tcp` after the client. */
TerrainTransport trickle_start(Trickle *trickle, const char *address, size_t most);
