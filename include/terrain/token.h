/* Players' tokens: a backend grants and revokes them, and a player's client keeps one fresh. */
#pragma once

#include "shape.h"

/* What a token allows. A bound of 0 has its default. */
typedef struct TerrainGrant {
    const char *subject;   /* the player's name or number */
    double ttl;            /* seconds until the token ends; default 3,600 */
    bool may_read;         /* gives the read role, in place of view */
    const TerrainBox *box; /* where a view's position must lie; NULL for anywhere */
    double max_radius;     /* of a view; default: no limit */
    double max_near;       /* of a view; default 128 */
    uint32_t max_views;    /* default 4 */
    double max_rate;       /* bytes a second; default: no limit */
} TerrainGrant;

typedef struct TerrainToken {
    const char *text;
} TerrainToken;

/* Makes a player's token. It needs the edit role. NULL on failure. */
TERRAIN_API TerrainToken *terrain_grant(TerrainClient *client, const TerrainGrant *grant,
                                        TerrainError *error);
TERRAIN_API TerrainRequest terrain_send_grant(TerrainClient *client, const TerrainGrant *grant);

/* Ends all the tokens that a player has. It needs the edit role. The send form ends in
 * TERRAIN_EVENT_DONE. */
TERRAIN_API bool terrain_revoke(TerrainClient *client, const char *subject, TerrainError *error);
TERRAIN_API TerrainRequest terrain_send_revoke(TerrainClient *client, const char *subject);

/* Replaces the client's token with a copy of this one, and never blocks. Later requests and later
 * connections use it. Views go on, and one that rests with TERRAIN_UNAUTHORIZED is sent again.
 *
 * If the daemon refuses it on a live connection, the old token stays, and terrain_poll() gives a
 * TERRAIN_EVENT_ERROR whose request is 0. */
TERRAIN_API void terrain_set_token(TerrainClient *client, const char *token);

/* Runs inside terrain_poll() or a blocking call, so it should only start to fetch a token. It may
 * call terrain_set_token(), and nothing else on this client. */
typedef void TerrainTokenWanted(TerrainClient *client, void *context);

/* Has the client call `wanted` when a third of its token's time is left, and when the daemon
 * refuses its token on reconnecting. Answer with terrain_set_token(), at once or later. Until then
 * the call is repeated, after 1 s, 2 s, 4 s and so on up to 30 s. NULL ends the calls.
 *
 * The client fails for good at the third refusal in a row, or when no token has come `timeout_ms`
 * after one. With no `wanted`, it fails at the first. If it had a player's token, its
 * TERRAIN_EVENT_CLOSED then has the code TERRAIN_UNAUTHORIZED. */
TERRAIN_API void terrain_on_token_wanted(TerrainClient *client, TerrainTokenWanted *wanted,
                                         void *context);
