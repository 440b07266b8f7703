/* Bricks that have been replaced, until no read can want them and they are deleted.
 * It belongs to the editor's thread. All zeros but `window` is empty. */
#pragma once

#include "engine/store/store.h"

typedef struct Litter {
    int64_t window; /* how long each stays in the store */
    Buffer items;   /* oldest first */
    size_t gone;
} Litter;

/* One that cannot be listed for want of memory is found again at the next start. */
void litter_add(Litter *litter, BrickVersion version, int64_t replaced_at);

/* Appends the oldest that are due, as BrickVersion. They stay listed until they are forgotten. */
void litter_list_due(const Litter *litter, size_t most, Buffer *due);
void litter_forget(Litter *litter, size_t count);

void litter_free(Litter *litter);
