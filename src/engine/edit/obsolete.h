/* A queue of obsolete bricks, which are versions that later ones have replaced, and tombstones.
 * Each stays in the store until no read can need it, and is then deleted by some later transaction.
 * A Writer owns the queue, and uses it on the editor's thread. */
#pragma once

#include "engine/store/store.h"

typedef struct ObsoleteBricks {
    int64_t keep_time;
    bool is_shared;    /* other daemons read the store too */
    int64_t listed_at; /* when deletions were last listed, in a shared store */
    Buffer items;      /* oldest first */
    size_t deleted;    /* how many of the first items have been deleted from the store */
} ObsoleteBricks;

/* `history_time` is how far back reads may reach. `found` lists each IndexItem that was obsolete
 * when the store was opened. */
void obsolete_init(ObsoleteBricks *obsolete, const Store *store, int64_t history_time,
                   const Buffer *found);
void obsolete_free(ObsoleteBricks *obsolete);

/* Queues an item. If memory runs out, the item is found again at the next start. */
void obsolete_add(ObsoleteBricks *obsolete, IndexItem item);

/* Adds the oldest due deletions to a transaction, but not so many as to delay its edits. */
void obsolete_add_deletions(ObsoleteBricks *obsolete, Transaction *transaction);

/* Drops a transaction's deletions from the queue, once it has been written. */
void obsolete_forget(ObsoleteBricks *obsolete, const Transaction *transaction);
