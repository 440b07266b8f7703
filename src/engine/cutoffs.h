/* Every subject's cutoff, in memory. One thread raises cutoffs, and any thread may look them up. */
#pragma once

#include <pthread.h>

#include "engine/store/store.h"

/* Start from all zeros, with the lock initialised. */
typedef struct Cutoffs {
    pthread_mutex_t lock;
    void *by_subject; /* a tsearch() tree, which unlike a hash table never pauses to grow */
    _Atomic uint64_t changes;
} Cutoffs;

/* 0 for an unknown subject. */
int64_t cutoffs_find(Cutoffs *cutoffs, Bytes subject);

/* Keeps the later of the known cutoff and this one. False when out of memory. */
bool cutoffs_raise(Cutoffs *cutoffs, Cutoff cutoff);

void cutoffs_free(Cutoffs *cutoffs);
