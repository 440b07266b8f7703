/* The token of each role, and the key that signs players' tokens. Only the roles' hashes are kept,
 * and they are compared in constant time. */
#pragma once

#include "config/config.h"
#include "server/session/jwt.h"

typedef struct TokenHash {
    unsigned char bytes[32];
} TokenHash;

enum {
    MAX_TICKETS = 256
};

/* Gives the edit role without the edit token. It works once, and is then traded for a pass, which
 * lasts for PASS_DAYS on every daemon that has the same edit token. */
typedef struct Ticket {
    TokenHash hash;
    int64_t expires_at;
} Ticket;

typedef struct Secret {
    char text[65];
} Secret;

typedef struct Tokens {
    TokenHash by_role[ROLE_COUNT];
    SigningKey signing_key;
    Ticket tickets[MAX_TICKETS]; /* a new one takes the place of the oldest */
    size_t tickets_issued;
} Tokens;

/* Makes each file that does not exist, with a random secret that only its owner can read. */
bool tokens_load(Tokens *tokens, const ServerConfig *config, Error *error);

Secret tokens_issue_ticket(Tokens *tokens);

/* ROLE_NONE for a wrong token. For a ticket it sets `pass`, which is otherwise empty. */
Role tokens_accept(Tokens *tokens, const char *token, size_t size, Secret *pass);

/* Likewise, but for the roles' own tokens alone. */
Role tokens_role(const Tokens *tokens, const char *token);

/* Takes a role's token from `fresh`, and returns whether it differs. Tickets and passes end with
 * the edit token. */
bool tokens_replace(Tokens *tokens, const Tokens *fresh, Role role);
