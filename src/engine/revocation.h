/* Revocations: for each subject, the time up to which its tokens no longer count. That time is the
 * subject's cutoff. The store keeps the cutoffs, and every daemon of the world holds them all in
 * memory. These calls are for the thread that owns the world, as world.h describes. */
#pragma once

#include <urcu/list.h>

#include "engine/world.h"

/* The caller owns it and sets the first three fields. It and the subject must last until `ended`,
 * and every revocation must end before the world is closed. */
typedef struct Revocation {
    Bytes subject; /* any UTF-8 text, 1 to MAX_SUBJECT_BYTES */

    /* Microseconds since 1970. In: the proposal, or 0 only to read the stored cutoff. Out, if there
     * is no error: the stored cutoff, or 0 if the subject was never revoked. */
    int64_t cutoff;

    void (*ended)(struct Revocation *revocation); /* inside world_dispatch() */
    Error error;

    /* The engine's own. */
    struct cds_list_head link;
    int64_t deadline;
    size_t slot;
} Revocation;

/* With a proposal, stores the greater of the proposal and the stored cutoff + 1, and ends once that
 * is as durable as an acknowledged edit. With 0, asks the store, so it sees what any daemon has
 * acknowledged. Either way world_cutoff() is at least the result by the time that `ended` runs.
 *
 * It fails with `unavailable` within STORE_WAIT_MS. A proposal that has failed may still apply, and
 * is safe to make again. */
void world_revoke(World *world, Revocation *revocation);

/* From memory. 0 if the subject was never revoked. */
int64_t world_cutoff(const World *world, Bytes subject);

/* A number that grows whenever a cutoff changes. The world's notifier is told when it does. */
uint64_t world_revocations(const World *world);
