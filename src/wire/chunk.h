/* A chunk as the protocol sends it. */
#pragma once

#include "base/mesh.h"
#include "wire/pack.h"
#include "wire/value.h"

typedef struct Etag {
    char text[17];
} Etag;

Etag etag_of(uint64_t digest);

typedef struct ChunkReply {
    ChunkKey key;
    unsigned mask;
    uint64_t revision;
    const Mesh *mesh;
    Etag etag;
    bool unchanged; /* leaves the mesh out */
} ChunkReply;

void pack_chunk(Buffer *out, const ChunkReply *chunk);
