/* Connections, errors, and what a daemon says about itself.
 *
 * A client that loses its connection makes another, sends the unanswered requests again, and
 * resumes its views and watches. No read answers from an older revision than one it has seen. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "api.h"

typedef struct TerrainClient TerrainClient;

/* Names a request that was sent without waiting. Never 0. */
typedef uint32_t TerrainRequest;

/* Metres. Right-handed, y up. */
typedef struct TerrainVec3 {
    double x, y, z;
} TerrainVec3;

typedef enum TerrainMomentKind {
    TERRAIN_LATEST,
    TERRAIN_AT_LEAST, /* wait for the revision, and read that or a later one */
    TERRAIN_EXACTLY,  /* read that one; TERRAIN_EXPIRED if it is no longer kept */
} TerrainMomentKind;

/* The revision that a read answers from. */
typedef struct TerrainMoment {
    TerrainMomentKind kind;
    uint64_t revision;
} TerrainMoment;

typedef enum TerrainCode {
    TERRAIN_OK,

    /* From the daemon. The connection stays usable. */
    TERRAIN_BAD_REQUEST,
    TERRAIN_UNKNOWN_METHOD,
    TERRAIN_UNAUTHORIZED,
    TERRAIN_TOO_LARGE,
    TERRAIN_BUSY,
    TERRAIN_CANCELLED,
    TERRAIN_EXPIRED,
    TERRAIN_CONFLICT,
    TERRAIN_IN_DOUBT,
    TERRAIN_UNAVAILABLE,
    TERRAIN_INTERNAL,

    /* A code that is newer than this library. The message starts with its name. */
    TERRAIN_OTHER = 100,
    /* A blocking call gave up. The connection stays usable. */
    TERRAIN_TIMED_OUT,
    /* The connection failed for good, and every later call fails too. Close the client. */
    TERRAIN_DISCONNECTED,
} TerrainCode;

/* Wherever a call takes a TerrainError, it may be NULL. */
typedef struct TerrainError {
    TerrainCode code;
    char message[508];
} TerrainError;

/* "bad_request" and so on. */
TERRAIN_API const char *terrain_code_name(TerrainCode code);

typedef struct TerrainOptions {
    const char *address; /* HOST:PORT or tls://HOST:PORT; default 127.0.0.1:7373 */
    const char *token;   /* without one, the client has the daemon's anonymous role */

    /* For connecting, for reconnecting, for retrying an edit, and for each blocking call.
     * Default 30 s; -1 for none. */
    int timeout_ms;
    bool no_reconnect; /* a lost connection is then final, and no edit is retried */
} TerrainOptions;

/* Connects and says hello, and blocks for both. `options` may be NULL. NULL on failure. */
TERRAIN_API TerrainClient *terrain_connect(const TerrainOptions *options, TerrainError *error);

/* The daemon sends heartbeats, and a connection that is silent for this long counts as lost.
 * Default 8 s, which 0 also gives; at least 1 s; -1 for never. A shorter time holds once the daemon
 * has answered. To poll seldom is safe: it only makes the client slower to notice. */
TERRAIN_API void terrain_set_heartbeat_timeout(TerrainClient *client, int timeout_ms);

/* By default, TERRAIN_PACKED meshes travel in the lattice format if the daemon has it. They are the
 * same meshes in far fewer bytes, but the client spends CPU time on building them. Turn it off
 * where bytes are cheap, as on a LAN. It holds from each view's or chunk's next request. */
TERRAIN_API void terrain_set_lattice(TerrainClient *client, bool is_on);

/* Drops the replies that were not collected. Accepts NULL. */
TERRAIN_API void terrain_close(TerrainClient *client);

/* Frees any result, with all that it points to. Accepts NULL. */
TERRAIN_API void terrain_free(void *result);

typedef struct TerrainCount {
    const char *name;
    uint64_t value;
} TerrainCount;

typedef struct TerrainCounts {
    size_t count;
    const TerrainCount *items;
} TerrainCounts;

typedef struct TerrainMaterial {
    const char *name; /* NULL for an id that is not in use */
    uint8_t color[3];
    bool is_unbreakable;
} TerrainMaterial;

/* A place to start, which shows the world well. */
typedef struct TerrainSpawn {
    TerrainVec3 position; /* in the air */
    TerrainVec3 look;     /* of unit length */
    double radius;        /* for a view; 0 if the daemon gave no spawn */
    bool is_planet;
    TerrainVec3 center; /* of the planet */
} TerrainSpawn;

typedef struct TerrainInfo {
    int protocol;
    const char *version;
    const char *role;
    uint64_t revision;
    const char *epoch;
    double cell_size;
    int max_lod;
    double transition_width;
    TerrainMaterial materials[256]; /* by id */
    TerrainCounts limits;
    TerrainVec3 map_min, map_max; /* what the heightmap covers; zeros for another source */
    int lattice;                  /* the version of its lattice format; 0 if it has none */
    const char *ground;           /* a hash of the unedited ground; "" from a daemon of 0.1.0 */
    TerrainSpawn spawn;
} TerrainInfo;

/* What the daemon said when the client connected, or last found another epoch, role or setting.
 * Its `spawn` follows each new connection and token. It lasts as long as the client. */
TERRAIN_API const TerrainInfo *terrain_info(const TerrainClient *client);

typedef struct TerrainTraffic {
    uint64_t connections; /* that were made */
    uint64_t bytes_sent, bytes_received;
} TerrainTraffic;

TERRAIN_API TerrainTraffic terrain_traffic(const TerrainClient *client);

/* The daemon's counters. NULL on failure. */
TERRAIN_API TerrainCounts *terrain_stats(TerrainClient *client, TerrainError *error);
TERRAIN_API TerrainRequest terrain_send_stats(TerrainClient *client);

typedef struct TerrainTicket {
    const char *text;
} TerrainTicket;

/* A token for the edit role that works once, to hand to a web page. It needs that role. */
TERRAIN_API TerrainTicket *terrain_ticket(TerrainClient *client, TerrainError *error);
