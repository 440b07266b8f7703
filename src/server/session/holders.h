/* The tenants that hold the most memory, for an operator to see. Loop thread only. */
#pragma once

#include "server/session/session.h"

enum {
    MAX_HOLDERS = 5
};

typedef struct Holder {
    const char *kind;                 /* "player" or "connection" */
    char name[MAX_SUBJECT_BYTES + 1]; /* the subject, or the client's address */
    size_t bytes;
} Holder;

/* Lists them, largest first, and returns how many there are. A stranger or a player who asks is
 * shown none, since they would learn who else is there. */
size_t holders_find(const Session *asker, bool has_role_token, Holder holders[MAX_HOLDERS]);
