/* The client's side of a view in the lattice format. It takes the daemon's ops, keeps the primaries
 * that they store, and at each commit says which meshes the viewer must drop and add. Those are the
 * meshes that `chunk` serves in `packed`, byte for byte, within the view's radius.
 *
 * An assembler belongs to one thread. */
#pragma once

#include "core/joiner.h"
#include "core/view_ops.h"

typedef struct Assembler Assembler;

/* Returns the etag that `chunk` gives a mesh. */
typedef uint64_t MeshDigest(ChunkKey key, unsigned mask, const Mesh *mesh);

/* It borrows the joiner, which the assemblers of one thread may share. `width` is the inset in
 * position units. Returns NULL when out of memory. */
Assembler *assembler_create(Joiner *joiner, MeshDigest *digest, int width);
void assembler_destroy(Assembler *assembler);

typedef struct AssembledChunk {
    ChunkKey key;
    Mesh *mesh; /* NULL if the viewer must drop the chunk; otherwise it replaces any with its key */
    unsigned mask;
    uint64_t etag;
    bool is_returning; /* the viewer was given this very mesh before, and later told to drop it */
} AssembledChunk;

/* The assembler owns all of it, until assembler_release() or its next call that changes it. */
typedef struct Assembly {
    ViewCommit commit;
    AssembledChunk *chunks; /* only those that differ from the last commit's */
    size_t count;
} Assembly;

/* Takes the `data` of one notification. If that ends in a commit, it sets `assembly`, and otherwise
 * sets that to NULL. If `assembly` itself is NULL, a commit makes no meshes, and its changes come
 * with the next one.
 *
 * After a failure the viewer's chunks are still those of the last commit, and so have no crack. The
 * assembler has then dropped all that it stored. Send the view again with `restart`, ignore its
 * notifications until the reply, and call assembler_restart(). */
LatticeResult assembler_take(Assembler *assembler, const uint8_t *data, size_t size,
                             const Assembly **assembly);

/* Frees the last assembly's meshes early. */
void assembler_release(Assembler *assembler);

/* For when the daemon begins the view from nothing: on a new connection, or at the reply to a
 * `restart`. The stored primaries stay until the next commit, so list their etags in `have`. */
void assembler_restart(Assembler *assembler, int width);

/* Writes the etags of up to `room` stored primaries, and returns how many are stored. */
size_t assembler_list_etags(const Assembler *assembler, uint64_t *etags, size_t room);
