/* Writes a batch of drafted edits in one transaction, and only then publishes them. A Batch owns
 * the writer, and uses it on the editor's thread. */
#pragma once

#include "engine/edit/drafter.h"
#include "engine/edit/obsolete.h"

/* Any thread may read these counts. */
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

/* Fills a transaction from the drafts, writes it and publishes the edits. The caller sets only the
 * transaction's fields for a shared store. With `deletes_obsolete` it also deletes some obsolete
 * bricks, so it is worth calling with no edits. On failure the drafts are unchanged. */
bool writer_write(Writer *writer, const Drafter *drafts, Transaction *transaction,
                  bool deletes_obsolete, Error *error);
