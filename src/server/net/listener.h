/* The listening socket, and the connections that come from it. Loop thread only. */
#pragma once

#include "base/text.h"
#include "server/net/connection.h"

typedef struct Listener {
    Connections connections;
    uv_tcp_t tcp;
    bool accept_is_owed; /* libuv offers no more connections until the last is taken */
} Listener;

/* Requires the first three fields of `connections`, and otherwise all zeros. It listens on the
 * descriptor, or on the address if that is −1. The caller closes the loop's handles at last, and
 * then calls listener_free(), whether or not this fails. */
bool listener_open(Listener *listener, uv_loop_t *loop, int descriptor, const Address *address,
                   Error *error);
void listener_free(Listener *listener);

struct sockaddr_storage listener_address(const Listener *listener);

/* Call it a few times a second. */
void listener_check_deadlines(Listener *listener);

/* Winds every connection down. The loop stops when the last has closed. New connections wait in the
 * kernel's queue until listener_resume(). */
void listener_pause(Listener *listener);
void listener_resume(Listener *listener);

/* Like listener_pause(), but it stops listening for good. */
void listener_stop(Listener *listener);
