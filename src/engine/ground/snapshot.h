/* The world at one revision: the field, and an index of the bricks that lie on it.
 *
 * A snapshot is changed only by the thread that made it, until that thread shares it. From then on
 * it is immutable and reference-counted, for any thread. It shares with its predecessor all that
 * its edit did not touch. It holds no samples: those are paged in by their versions. */
#pragma once

#include "engine/field/field.h"
#include "engine/ground/brick.h"
#include "engine/ground/revision_map.h"

typedef struct Snapshot {
    atomic_uint references;
    const Field *field; /* borrowed */
    uint64_t revision;
    uint64_t index_digest;
    size_t bytes; /* of what it does not share with its predecessor */

    RevisionMap bricks[MAX_LOD + 1]; /* the revision that last wrote each */

    /* The revision that last changed what a chunk reads, apron and transition faces included.
     * Meshes are cached by it, so they are never invalidated. Stamps start at 0 with the process.
     */
    RevisionMap stamps[MAX_LOD + 1];
} Snapshot;

/* Reads the store's head and index, and appends to `obsolete` each BrickVersion that a later one
 * replaces. */
Snapshot *snapshot_load(const Field *field, Store *store, StoreHead *head, Buffer *obsolete,
                        Error *error);

/* The next revision, with the changes of a LogEntry. NULL when out of memory. */
Snapshot *snapshot_follow(const Snapshot *snapshot, Bytes changes);

const Snapshot *snapshot_hold(const Snapshot *snapshot);

/* Accepts NULL. */
void snapshot_release(const Snapshot *snapshot);

static inline uint64_t snapshot_stamp(const Snapshot *snapshot, ChunkKey chunk)
{
    return revision_map_get(snapshot->stamps[chunk.lod], chunk.at);
}

bool snapshot_has_edits(const Snapshot *snapshot, int lod, Extent points);

/* What fills these points of a level, by the index and the field's bounds alone. */
Fill snapshot_classify(const Snapshot *snapshot, int lod, Extent points);
