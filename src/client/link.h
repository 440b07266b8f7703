/* The bytes to and from a daemon, over one socket after another. A link knows no messages.
 * It belongs to its client. */
#pragma once

#include <terrain/client.h>

#include "base/buffer.h"
#include "client/tcp.h"

#define NEVER INT64_MAX

typedef enum LinkState {
    LINK_DOWN,       /* the next try to connect is at `due` */
    LINK_CONNECTING, /* the daemon has until `due` to accept, and to answer hello */
    LINK_UP,
} LinkState;

typedef struct Link {
    char *address;  /* owned; as the user wrote it */
    int timeout_ms; /* negative for none */
    bool reconnects;

    Tcp tcp;
    LinkState state;
    int64_t due;
    int64_t backoff;      /* the wait after all of the host's addresses have failed */
    TerrainError failure; /* why the link ended for good, once it has */

    Buffer input, output;
    size_t output_sent;
    TerrainTraffic traffic;
} Link;

/* When something that begins now times out, or NEVER. */
int64_t link_deadline(const Link *link);

/* Begins to connect. Returns NULL, or why it could not. */
const char *link_connect(Link *link, int64_t deadline);

void link_establish(Link *link);

/* Closes the socket, drops the buffered bytes, and sets the time of the next try. */
void link_hang_up(Link *link);

/* Ends the link for good. The first cause is the one that is kept. */
void link_fail(Link *link, const char *cause);

static inline bool link_has_failed(const Link *link)
{
    return link->failure.code != TERRAIN_OK;
}

/* Adds bytes to `output`. Running out of memory fails the link. */
void link_write(Link *link, const void *bytes, size_t size);

static inline bool link_wants_write(const Link *link)
{
    return link->output_sent < link->output.size;
}

Readiness link_wait(Link *link, int timeout_ms);

/* Sends as much of `output` as the socket takes. */
void link_transmit(Link *link);

/* Adds what has arrived to `input`. Returns NULL, or why the connection has ended. */
const char *link_receive(Link *link);

void link_free(Link *link);
