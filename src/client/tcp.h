/* The default transport: a TCP socket that never blocks. It belongs to its link. */
#pragma once

#include <terrain/network.h>

#include "base/text.h"
#include "client/system/system.h"

typedef struct Tcp {
    Address address;
    struct addrinfo *found;      /* owned; what the host's name resolved to */
    const struct addrinfo *next; /* the one to try next; NULL once all have been tried */
    bool resolves_again;         /* at the next connect, which blocks for that */

    int socket; /* NO_SOCKET while closed */
    bool is_connecting;
    bool has_started; /* system_start_sockets() succeeded */
    Cause cause;

    int wakers[2]; /* a byte sent to the second ends a wait; NO_SOCKET if not wanted */
    bool is_woken; /* since the owner last cleared this */
} Tcp;

/* Until tcp_start(), it has no address and can only be freed. */
void tcp_init(Tcp *tcp);

/* Returns NULL, or the cause of a failure. */
const char *tcp_start(Tcp *tcp, const Address *address, bool can_wake);
void tcp_free(Tcp *tcp);

/* Each connect takes the host's next address. The first blocks to resolve the host's name. */
TerrainTransport tcp_transport(Tcp *tcp);

static inline bool tcp_has_untried_address(const Tcp *tcp)
{
    return tcp->next != NULL;
}

/* Makes the next connect start from the host's first address. */
static inline void tcp_rewind(Tcp *tcp)
{
    tcp->next = NULL;
}

/* Any thread may call this. */
void tcp_wake(const Tcp *tcp);
