/* Keeps a client's token: presents it in `hello`, and asks the user for another when it is about to
 * end or has been refused. A login belongs to its client. */
#pragma once

#include "client/requests.h"

typedef struct Login {
    Requests *requests;
    const Method *hello;
    TerrainTokenWanted *wanted; /* may be NULL */
    void *context;

    char *token;      /* owned; NULL for none */
    char *newer;      /* owned; one from the user that the daemon has not yet accepted, or NULL */
    uint32_t request; /* the `hello` in flight that has the newest token, or 0 */
    bool is_player;   /* the last token that was accepted is a player's */
    double max_rate;  /* that token's, or 0 */
    int64_t check_at; /* the earliest time for login_check() */

    int64_t ask_at;      /* when to call `wanted`, or NEVER */
    int64_t ask_backoff; /* the wait after the last call */

    int refusals;         /* on connecting, in a row */
    TerrainError refusal; /* set while the client has no token that is worth trying */
    int64_t connect_at;   /* the earliest time to try one, after that refusal */
} Login;

/* Returns false when out of memory. */
bool login_init(Login *login, Requests *requests, const Method *hello, const char *token);
void login_free(Login *login);

/* Sends `hello` with the newest token. */
void login_present(Login *login);

/* See terrain_set_token(). */
void login_set_token(Login *login, const char *token);

/* Presents a player's token again, to learn whether it has ended. The daemon does not say so to a
 * connection that has no view or watch. */
void login_check(Login *login);

/* Notes the result of a `hello`. Returns whether the daemon took a newer token. */
bool login_note_success(Login *login, Reply *hello, const Value *body);

/* Notes an error from `hello` on a live connection. Returns whether the token in use has ended. */
bool login_note_failure(Login *login, uint32_t request);

/* Notes that a new connection's token was refused. Returns whether to try another. */
bool login_note_refusal(Login *login, uint32_t request, const TerrainError *error);

static inline bool login_is_refused(const Login *login)
{
    return login->refusal.code != TERRAIN_OK;
}

/* When login_ask() is due, or NEVER. */
static inline int64_t login_due(const Login *login)
{
    return login->wanted ? login->ask_at : NEVER;
}

void login_ask(Login *login, TerrainClient *client);

/* How long the daemon may take to send this many bytes at the token's `max_rate`. */
int64_t login_time_to_send(const Login *login, size_t size);
