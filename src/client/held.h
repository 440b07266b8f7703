/* The keys and etags of the chunks that a view's user holds. A zeroed HeldChunks is empty, and
 * belongs to its view. */
#pragma once

#include "client/reply.h"
#include "core/chunk_table.h"

typedef struct HeldChunks {
    ChunkTable chunks;
} HeldChunks;

void held_free(HeldChunks *all);

/* Applies a commit. Returns false when out of memory. */
bool held_apply(HeldChunks *all, const TerrainCommit *commit);

/* Rewrites a commit whose additions are the whole view as the change from what the user holds. */
void held_reduce_to_changes(const HeldChunks *all, Reply *reply, TerrainCommit *commit);

/* Gives every chunk an etag that no mesh has. */
void held_forget_etags(HeldChunks *all);

/* Appends each etag as a `const char *`, which lasts until the next commit. */
void held_list_etags(const HeldChunks *all, Buffer *etags);
