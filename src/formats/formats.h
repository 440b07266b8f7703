/* Encodes a mesh in each format other than `packed`. The caller owns the result, and any thread may
 * call these functions. */
#pragma once

#include "base/buffer.h"
#include "base/material.h"
#include "core/mesh.h"
#include "wire/chunk.h"

/* What an encoding depends on besides the mesh. */
typedef struct EncodeSettings {
    double cell_size;
    const Materials *materials;
} EncodeSettings;

/* These return one allocation, which the caller releases with free(), or NULL when out of memory.
 * The lattice format is made from more than a mesh, so lattice_encoding() takes its bytes. */
Encoding *mesh_encode(const Mesh *mesh, ChunkKey key, Format format,
                      EncodeSettings encode_settings);
Encoding *lattice_encoding(const Mesh *mesh, const uint8_t *data, size_t size);

/* Returns a mesh's etag in a format, given the etag of the packed mesh. */
uint64_t encoding_digest(uint64_t mesh_digest, Format format, EncodeSettings encode_settings);

/* These append to the buffer, and require a mesh with triangles. meshopt_encode() returns how many
 * of the bytes are vertex data. */
size_t meshopt_encode(const Mesh *mesh, Buffer *out);
void agk_encode(const Mesh *mesh, double unit, Buffer *out);
