/* A loopback proxy for one client, which spoils what a daemon sends in the lattice format. It runs
 * on a thread of its own, and the test's thread may set its atomic fields at any time. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "support/daemon.h"

typedef enum Damage {
    DAMAGE_NONE,
    DAMAGE_FIRST_BYTE, /* of the data: an op's kind, or a chunk's version */
    DAMAGE_CHECK,      /* of a commit */
    DAMAGE_LOSS,       /* of a whole notification that has more than a commit */
    DAMAGE_COUNT
} Damage;

typedef struct Relay {
    char address[64]; /* for the client */

    _Atomic Damage damage;      /* goes back to none once it is done */
    atomic_bool keeps_damaging; /* unless this is set */
    atomic_bool hides_lattice;  /* `hello` lacks the key, as that of 0.1.0 does */

    atomic_int damaged, lattice_messages; /* counts */

    atomic_int port; /* the daemon's */
    atomic_int client;
    atomic_bool is_stopping;
    int listener;
    pthread_t thread;
} Relay;

void relay_start(Relay *relay, const Daemon *daemon);

/* Ends the client's connection, and leads its next one to this daemon. */
void relay_cut(Relay *relay, const Daemon *daemon);

/* Close the client first. */
void relay_stop(Relay *relay);
