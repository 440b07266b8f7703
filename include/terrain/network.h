/* How a client reaches its daemon: whom it trusts for TLS, and what carries its bytes. */
#pragma once

#include "client.h"

/* A reliable, ordered stream of bytes that the game supplies in place of libterrain's sockets. The
 * calls come from inside libterrain's own, on their thread. One that returns a string returns NULL,
 * or else why the connection has ended; that string must last until the next call. */
typedef struct TerrainTransport {
    void *context;

    /* Begins a connection, and need not wait for it. `address` is the client's, less any "tls://".
     * Each call is followed by one of `close`, even if it fails. */
    const char *(*connect)(void *context, const char *address);

    /* Neither blocks. Each sets `*size` to the bytes that it moved, which may be none. */
    const char *(*send)(void *context, const void *bytes, size_t count, size_t *size);
    const char *(*receive)(void *context, void *bytes, size_t capacity, size_t *size);

    /* Sleeps until there is something to receive, or room to send if `wants_write`, or for
     * `timeout_ms`, which is -1 for ever. It may return early. Between connections it only sleeps.
     */
    void (*wait)(void *context, bool wants_write, int timeout_ms);

    void (*close)(void *context);
} TerrainTransport;

typedef struct TerrainNetwork {
    /* A tls:// address trusts these authorities, in PEM, in place of the system's: those in a file,
     * whose name is UTF-8, and those in a string. Another address refuses them. */
    const char *ca_file;
    const char *ca_text;

    const TerrainTransport *transport; /* default: TCP. It is copied */
} TerrainNetwork;

/* Whether this build of the library takes tls:// addresses. */
TERRAIN_API bool terrain_has_tls(void);

/* terrain_connect(), with a choice of network. `options` and `network` may be NULL. */
TERRAIN_API TerrainClient *terrain_connect_over(const TerrainOptions *options,
                                                const TerrainNetwork *network, TerrainError *error);

/* Makes a client and does not wait for the daemon. It fails only for a wrong option. The client
 * connects inside terrain_poll(), and tries until `timeout_ms` as it does after a loss. Requests
 * can be sent at once. Only such a client gets TERRAIN_EVENT_CONNECTED and TERRAIN_EVENT_OFFLINE.
 * Its terrain_info() is NULL until the first connection is up. Looking up a host's name does block
 * terrain_poll(): at the first try, and at each one after some seconds of failures. */
TERRAIN_API TerrainClient *terrain_open(const TerrainOptions *options,
                                        const TerrainNetwork *network, TerrainError *error);

/* Makes the terrain_poll() that is waiting, or else the next one, return false unless it has an
 * event. Any thread may call it until terrain_close() begins. It needs a client from
 * terrain_open(), and does not end the `wait` of a game's own transport. */
TERRAIN_API void terrain_wake(TerrainClient *client);
