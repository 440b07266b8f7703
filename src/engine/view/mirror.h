/* The daemon's record of which contours the client of a lattice view has stored, and which of those
 * it shows. Each change to a mirror appends the ops that make the same change in the client.
 *
 * A mirror belongs to its view's thread. The jobs of a load may read it, and it does not change
 * until they are back. */
#pragma once

#include "base/buffer.h"
#include "core/chunk_table.h"
#include "core/view_ops.h"
#include "engine/chunk/contours.h"

/* A hidden chunk with no surface is not in the client. It only records that none is to be sent. */
typedef struct MirroredChunk {
    ChunkKey key;
    uint64_t etag;
    uint64_t stamp;     /* at which the chunk last had this etag */
    uint64_t hidden_at; /* the mirror's `hides` when it was hidden, or 0 while it is shown */
} MirroredChunk;

typedef struct Mirror {
    ChunkTable chunks;
    size_t hidden_count;
    uint64_t hides;    /* so far */
    uint32_t etag_sum; /* of the shown chunks */
    uint32_t checksum; /* of the ops since the last commit */
    Buffer ops;        /* the owner takes these; `failed` means that the client cannot go on */
} Mirror;

/* A chunk as it should be shown. It borrows the bytes. */
typedef struct LoadedContour {
    ChunkKey key;
    uint64_t etag, stamp;
    const LatticeBytes *whole;
    const LatticeBytes *patch; /* from the mirrored one, or NULL */
    bool is_ahead;             /* it is to be stored for a later step, and not shown */
    bool is_listed;            /* the client said that it has this etag */
} LoadedContour;

Mirror mirror_create(void);
void mirror_free(Mirror *mirror);

/* Returns the stored chunk from which a patch could lead to this etag, or NULL. */
const MirroredChunk *mirror_find_base(const Mirror *mirror, ChunkKey key, uint64_t etag);

/* About how many bytes mirror_show() would append. */
size_t mirror_cost(const Mirror *mirror, const LoadedContour *contour);

/* Returns whether that took the contour's bytes, or a patch's. */
bool mirror_show(Mirror *mirror, const LoadedContour *contour);

/* Like mirror_show(), but leaves the chunk hidden. It does nothing if the mirror has its key. */
bool mirror_store(Mirror *mirror, const LoadedContour *contour);

/* Requires a chunk that is shown. */
void mirror_hide(Mirror *mirror, ChunkKey key);

/* Drops the chunks that were hidden first until `keep` at most are left, and commits. */
void mirror_commit(Mirror *mirror, ViewCommit commit, size_t keep);

/* The memory that a mirror holds, and about what it comes to hold for this many chunks. */
size_t mirror_bytes(const Mirror *mirror);
size_t mirror_expected_bytes(size_t chunk_count);
