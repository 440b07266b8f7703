/* Stores a run of drafted edits in one transaction, and only then publishes them.
 * A writer belongs to the editor's thread. */
#pragma once

#include "engine/edit/drafter.h"
#include "engine/edit/obsolete.h"

/* For any thread. */
typedef struct WriteCounts {
    atomic_uint_fast64_t transactions, conflicts, failures, bricks;
} WriteCounts;

typedef struct Writer {
    Timeline *timeline; /* borrowed */
    RevisionListener listener;
    ObsoleteBricks obsolete;
    BrickCodec codec;
    WriteCounts counts;
} Writer;

void writer_free(Writer *writer);

/* Fills a transaction, of which the caller has set only the fields for a shared store, and stores
 * it. If `tidies` is set it also deletes some obsolete bricks, so it is worth calling with no
 * edits. On failure the drafts are as they were. */
bool writer_store(Writer *writer, const Drafter *drafts, Transaction *transaction, bool tidies,
                  Error *error);
