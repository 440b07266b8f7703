/* A mesh in the formats that need encoding. Any thread. */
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

/* One allocation, released with free(). NULL when out of memory. */
Encoding *mesh_encode(const Mesh *mesh, ChunkKey key, Format format,
                      EncodeSettings encode_settings);

/* The etag in a format, from that of the packed mesh. */
uint64_t encoding_digest(uint64_t mesh_digest, Format format, EncodeSettings encode_settings);

/* Each appends to the buffer, and requires a mesh with triangles. The first returns how many of
 * the bytes are vertex data. */
size_t meshopt_encode(const Mesh *mesh, Buffer *out);
void agk_encode(const Mesh *mesh, double unit, Buffer *out);
