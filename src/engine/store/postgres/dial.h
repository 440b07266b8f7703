/* A dial is one attempt to connect to PostgreSQL, which runs on a thread of its own.
 *
 * libpq limits the time for each address that it tries, but not the total, nor the time to look up
 * names. So a caller waits only as long as it can afford to, and the attempt goes on to the
 * remaining hosts for the sake of the next call. The caller owns the Dial until it calls
 * dial_finish() or dial_abandon(), and uses it from one thread at a time. */
#pragma once

#include <libpq-fe.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct Dial Dial;

/* Starts an attempt, with a copy of the address. Returns NULL when out of memory or threads. */
Dial *dial_start(const char *address);

/* Waits at most `time` for the attempt to end, and returns whether it has. */
bool dial_wait(Dial *dial, int64_t time);

/* Frees an attempt that has ended. The caller owns the connection, which may have failed. */
PGconn *dial_finish(Dial *dial);

/* Frees an attempt, now or when it ends, with its connection. Accepts NULL. */
void dial_abandon(Dial *dial);
