/* A TCP socket that never blocks. These are all of libterrain's calls to the network.
 * A function that returns a string returns NULL on success, or else the cause of the failure. */
#pragma once

#include "base/text.h"

typedef struct Tcp {
    Address address;
    struct addrinfo *found;      /* owned; what the host's name resolved to */
    const struct addrinfo *next; /* the one to try next; NULL once all have been tried */
    int socket;                  /* -1 while closed */
} Tcp;

typedef struct Readiness {
    bool can_read; /* also true when the connection has ended */
    bool can_write;
} Readiness;

/* Begins to connect to the host's next address. The first call blocks to resolve the host's name,
 * and so does any call with `resolves_again`. */
const char *tcp_connect(Tcp *tcp, bool resolves_again);

static inline bool tcp_has_untried_address(const Tcp *tcp)
{
    return tcp->next != NULL;
}

/* Makes the next tcp_connect() start from the host's first address. */
static inline void tcp_rewind(Tcp *tcp)
{
    tcp->next = NULL;
}

/* A timeout of -1 has no end. A closed socket just sleeps. */
const char *tcp_wait(const Tcp *tcp, bool wants_write, int timeout_ms, Readiness *readiness);

/* Returns how many bytes were sent. A failure shows in tcp_receive(), after the replies that did
 * arrive. */
size_t tcp_send(const Tcp *tcp, const void *bytes, size_t size);

const char *tcp_receive(const Tcp *tcp, void *bytes, size_t capacity, size_t *size);

/* Ends the connection but keeps the descriptor, which the user's loop may be watching. */
void tcp_shut_down(const Tcp *tcp);

void tcp_close(Tcp *tcp);
void tcp_free(Tcp *tcp);
