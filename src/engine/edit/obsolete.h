/* Versions of bricks that later ones have replaced. Each stays in the store until no read can want
 * it, and is then deleted along with some later write. It belongs to the editor's thread. */
#pragma once

#include "engine/store/store.h"

typedef struct ObsoleteBricks {
    int64_t keep_time;
    bool is_shared;    /* other daemons read the store too */
    int64_t listed_at; /* when deletions were last listed, in a shared store */
    Buffer items;      /* oldest first */
    size_t deleted;    /* how many of the items are gone */
} ObsoleteBricks;

/* `history_time` is how far back reads may reach. `found` lists each BrickVersion that was obsolete
 * when the store was opened. */
void obsolete_init(ObsoleteBricks *obsolete, const Store *store, int64_t history_time,
                   const Buffer *found);
void obsolete_free(ObsoleteBricks *obsolete);

/* A version that cannot be noted for want of memory is found again at the next start. */
void obsolete_add(ObsoleteBricks *obsolete, BrickVersion version);

/* Has a transaction delete the oldest that are due, but not so many as to delay its edits. */
void obsolete_add_deletions(ObsoleteBricks *obsolete, Transaction *transaction);

/* Drops those from the list, once the transaction is stored. */
void obsolete_forget(ObsoleteBricks *obsolete, const Transaction *transaction);
