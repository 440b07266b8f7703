/* The thread that stores revocations and follows those of other daemons. It has a connection of its
 * own, so that it waits for no edit to be drafted, and for no backup. One thread, the owner,
 * submits revocations and collects them. */
#pragma once

#include "engine/cutoffs.h"
#include "engine/revocation.h"

typedef struct Revoker Revoker;

/* Loads every cutoff through the writer, which no other thread may be using yet. The notifier is
 * told when there is something to collect, or a cutoff has changed. NULL on failure. */
Revoker *revoker_start(Store *writer, Notifier notifier, Error *error);

/* The first tells the thread to end, and the second waits for it, which takes seconds if the
 * database is silent. They require that every revocation has been collected, and accept NULL. */
void revoker_stop(Revoker *revoker);
void revoker_destroy(Revoker *revoker);

void revoker_submit(Revoker *revoker, Revocation *revocation);

/* Fails the revocations that have waited too long. They must still be collected. */
void revoker_check_deadlines(Revoker *revoker);

/* Calls `ended` of each revocation that has ended. */
void revoker_collect(Revoker *revoker);

Cutoffs *revoker_cutoffs(Revoker *revoker);

/* Why the daemon may be missing revocations, as a sentence; or NULL. */
const char *revoker_problem(const Revoker *revoker);
