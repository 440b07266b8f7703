/* Writes binary glTF 2.0: a node for each chunk, with material colours on its vertices. The caller
 * owns a writer, and uses it on one thread. It starts zeroed except for `encode_settings`. */
#pragma once

#include "formats/formats.h"

typedef struct GlbWriter {
    EncodeSettings encode_settings;
    Buffer binary;
    Buffer nodes, meshes, accessors, views; /* JSON: the members of each array */
    size_t count;
} GlbWriter;

/* Adds a chunk, whose mesh must have triangles. */
void glb_add(GlbWriter *writer, const Mesh *mesh, ChunkKey key);

/* Appends the file, which needs at least one mesh, and frees the writer. It sets the buffer's
 * `failed` if memory ran out, or the file would pass the format's 4 GiB. */
void glb_finish(GlbWriter *writer, Buffer *out);
