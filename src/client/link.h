/* A connection that is made again whenever it is lost. It moves bytes, and knows no messages.
 * It belongs to its client. */
#pragma once

#include <netdb.h>
#include <terrain/terrain.h>

#include "base/buffer.h"
#include "base/text.h"

#define NEVER INT64_MAX

typedef enum LinkState {
    LINK_RESTING,  /* until `due` */
    LINK_GREETING, /* it has until `due` to connect, and to be answered */
    LINK_UP,
} LinkState;

typedef struct Link {
    Address address;
    struct addrinfo *found;
    const struct addrinfo *next; /* to try; NULL once each has been tried */

    LinkState state;
    int socket; /* −1 while it rests */
    int64_t due;
    int64_t rest; /* before the next round of tries */

    Buffer input, output;
    size_t output_sent;
    TerrainTraffic traffic;
} Link;

/* Begins to connect, with no wait but for the host's name. Returns NULL, or why it could not. */
const char *link_dial(Link *link, int64_t deadline);

void link_establish(Link *link);

/* Drops what is in the buffers, and rests: for longer each time, until it is established. */
void link_hang_up(Link *link);

void link_transmit(Link *link);

/* Adds what has come to `input`. Returns NULL, or why the connection has ended. */
const char *link_receive(Link *link);

static inline bool link_wants_write(const Link *link)
{
    return link->output_sent < link->output.size;
}

void link_free(Link *link);
