/* The bytes to and from a daemon, over one connection of a transport after another, and through TLS
 * if the address asks for it. A link knows no messages. It belongs to its client. */
#pragma once

#include "base/buffer.h"
#include "client/system/tls.h"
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

    TerrainTransport transport;
    Tcp tcp;  /* the transport, unless the user gave one */
    Tls *tls; /* owned; NULL for a plain address */

    LinkState state;
    int64_t due;
    int64_t backoff;      /* the wait after all of the host's addresses have failed */
    Cause loss;           /* why this connection has ended; empty until it has */
    TerrainError failure; /* why the link ended for good, once it has */

    Buffer input, output;               /* messages */
    Buffer cipher_input, cipher_output; /* what the transport carries in their place, with TLS */
    size_t sent;                        /* of the output that the transport carries */
    TerrainTraffic traffic;
} Link;

/* Returns false when out of memory. The link must be freed even so. */
bool link_init(Link *link, const TerrainOptions *options);
void link_free(Link *link);

/* Reads the address, and chooses the transport and TLS. A wrong option sets `failure`. */
void link_configure(Link *link, const TerrainNetwork *network, bool can_wake);

/* When something that begins now times out, or NEVER. */
int64_t link_deadline(const Link *link);

/* Begins to connect. Returns NULL, or why it could not. */
const char *link_connect(Link *link, int64_t deadline);

void link_establish(Link *link);

/* Closes the connection, drops the buffered bytes, and sets the time of the next try. */
void link_hang_up(Link *link);

/* Ends the link for good. The first cause is the one that is kept. */
void link_fail(Link *link, const char *cause);

/* Words a lost or failed connection for the user. */
void link_describe_loss(const Link *link, const char *cause, TerrainError *error);

static inline bool link_has_failed(const Link *link)
{
    return link->failure.code != TERRAIN_OK;
}

/* Whether this connection's certificate was refused. */
bool link_is_untrusted(const Link *link);

/* Adds bytes to `output`. Running out of memory fails the link. */
void link_write(Link *link, const void *bytes, size_t size);

bool link_wants_write(const Link *link);

/* Sleeps until there may be work. A timeout of -1 has no end. */
void link_wait(Link *link, int timeout_ms);

/* Sends as much of `output` as the transport takes. A failure shows in link_receive(). */
void link_transmit(Link *link);

/* Adds what has arrived to `input`, and returns whether anything had. */
bool link_receive(Link *link);

/* Why the connection has ended, or NULL. Messages that came before the end may still arrive. */
static inline const char *link_loss(const Link *link)
{
    return link->loss.text[0] ? link->loss.text : NULL;
}
