/* The token of each role. Only their hashes are kept, and compared in constant time. */
#pragma once

#include "config/config.h"

typedef struct TokenHash {
    unsigned char bytes[32];
} TokenHash;

typedef struct Tokens {
    TokenHash by_role[ROLE_COUNT];
} Tokens;

/* Makes each file that does not exist, with a random token that only its owner can read. */
bool tokens_load(Tokens *tokens, char *const files[ROLE_COUNT], Error *error);

/* ROLE_NONE for a wrong token. */
Role tokens_role(const Tokens *tokens, const char *token, size_t size);
