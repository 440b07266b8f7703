/* An attempt to connect to PostgreSQL, on a thread of its own.
 *
 * libpq limits the time for each address that it tries, but not for all of them, nor for looking up
 * names. So a caller waits only as long as it can, and the attempt goes on to the later hosts for
 * the sake of the next call. An attempt is used by one thread at a time. */
#pragma once

#include <libpq-fe.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct Dial Dial;

/* Copies the connection string. NULL when out of memory or threads. */
Dial *dial_start(const char *address);

/* Whether the attempt has ended, waiting that long at most. */
bool dial_wait(Dial *dial, int64_t time);

/* Frees an attempt that has ended. The caller owns the connection, which may have failed. */
PGconn *dial_finish(Dial *dial);

/* Frees an attempt, now or when it ends, with its connection. Accepts NULL. */
void dial_abandon(Dial *dial);
