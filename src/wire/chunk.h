/* A chunk as the protocol sends it. */
#pragma once

#include "core/mesh.h"
#include "wire/pack.h"
#include "wire/protocol.gen.h"
#include "wire/value.h"

/* A mesh in any format but packed. It never changes once it is made. */
typedef struct Encoding {
    uint32_t vertex_count, triangle_count;
    size_t size;
    size_t vertex_bytes; /* in meshopt, these come first and the indices follow */
    uint8_t data[];
} Encoding;

typedef struct EncodedChunk {
    ChunkKey key;
    unsigned mask;
    uint64_t revision;
    Format format;
    const void *content; /* a Mesh if packed, and otherwise an Encoding */
    uint64_t etag;
    bool unchanged; /* leaves the mesh out */
} EncodedChunk;

uint32_t chunk_triangles(const EncodedChunk *chunk);

/* About how many bytes pack_chunk() writes. */
size_t chunk_bytes(const EncodedChunk *chunk);
void pack_chunk(Buffer *out, const EncodedChunk *chunk);

enum {
    ETAG_SIZE = 16
};

/* Writes the digits with no NUL, and returns them. */
Text etag_format(uint64_t etag, char text[ETAG_SIZE]);

/* Returns false unless the text has the form of an etag: 16 hexadecimal digits. */
bool etag_parse(Text text, uint64_t *etag);
