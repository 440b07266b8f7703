/* A snapshot is the world at one revision: the field, and an index of the bricks that lie on it.
 *
 * Only the thread that made a snapshot changes it, until that thread shares it. From then on it is
 * immutable and reference-counted, and any thread may use it. It shares with its predecessor all
 * that its edit did not touch. It holds no samples: bricks are paged in by their versions. */
#pragma once

#include "engine/field/field.h"
#include "engine/ground/brick.h"
#include "engine/ground/revision_map.h"

typedef struct Snapshot {
    atomic_uint references;
    const Field *field; /* borrowed */
    uint64_t revision;
    uint64_t index_digest;
    size_t bytes; /* the memory that it does not share with its predecessor */

    RevisionMap bricks[MAX_LOD + 1]; /* the revision that last wrote each brick */

    /* A chunk's stamp is the revision that last changed what the chunk reads, including its apron
     * and transition faces. Meshes are cached by stamp, so they never need invalidating. All stamps
     * are 0 when the process starts. */
    RevisionMap stamps[MAX_LOD + 1];
    uint64_t least_stamp; /* the revision of the last reload, which may have changed any chunk */
} Snapshot;

/* Reads the store's head and index, and appends to `obsolete` each IndexItem that is not a current
 * brick. */
Snapshot *snapshot_load(const Field *field, Store *store, StoreHead *head, Buffer *obsolete,
                        Error *error);

/* Returns the next revision, given the changes of its LogEntry, or NULL when out of memory. */
Snapshot *snapshot_follow(const Snapshot *snapshot, Bytes changes);

const Snapshot *snapshot_hold(const Snapshot *snapshot);

/* Accepts NULL. */
void snapshot_release(const Snapshot *snapshot);

static inline uint64_t snapshot_stamp(const Snapshot *snapshot, ChunkKey chunk)
{
    const uint64_t stamp = revision_map_get(snapshot->stamps[chunk.lod], chunk.at);
    return MAX(stamp, snapshot->least_stamp);
}

bool snapshot_has_edits(const Snapshot *snapshot, int lod, Extent points);

/* Classifies these points of a level from the index and the field's bounds, without sampling. */
Fill snapshot_classify(const Snapshot *snapshot, int lod, Extent points);
