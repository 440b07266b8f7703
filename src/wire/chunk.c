#include "wire/chunk.h"

#include <string.h>

#include "wire/messages.gen.h"

static const char hex_digits[16] = "0123456789abcdef";

Text etag_format(uint64_t etag, char text[ETAG_SIZE])
{
    for (int i = ETAG_SIZE - 1; i >= 0; i--, etag >>= 4)
        text[i] = hex_digits[etag & 15];
    return (Text){text, ETAG_SIZE};
}

bool etag_parse(Text text, uint64_t *etag)
{
    *etag = 0;
    for (size_t i = 0; i < text.size && text.size == ETAG_SIZE; i++) {
        const char *digit = memchr(hex_digits, text.bytes[i], sizeof hex_digits);
        if (!digit)
            return false;
        *etag = *etag << 4 | (uint64_t)(digit - hex_digits);
    }
    return text.size == ETAG_SIZE;
}

uint32_t chunk_triangles(const EncodedChunk *chunk)
{
    return chunk->format == FORMAT_PACKED ? ((const Mesh *)chunk->content)->triangle_count
                                          : ((const Encoding *)chunk->content)->triangle_count;
}

size_t chunk_bytes(const EncodedChunk *chunk)
{
    const size_t keys = 128;
    const Mesh *mesh = chunk->content;
    const Encoding *encoding = chunk->content;
    if (chunk->unchanged)
        return keys;
    return keys + (chunk->format == FORMAT_PACKED ? mesh_array_bytes(mesh) : encoding->size);
}

static WireMeshes mesh_of(const EncodedChunk *chunk)
{
    const Mesh *mesh = chunk->content;
    const Encoding *encoding = chunk->content;
    WireMeshes wire = {.format = chunk->format};
    if (chunk->format == FORMAT_PACKED) {
        const size_t vertices = mesh->vertex_count;
        wire.packed = (WirePackedMesh){
            .positions = {mesh->positions, vertices * 3 * sizeof *mesh->positions},
            .normals = {mesh->normals, vertices * 2},
            .materials = {mesh->materials, vertices},
            .indices = {mesh->indices, mesh_index_bytes(mesh)},
        };
    } else if (chunk->format == FORMAT_MESHOPT) {
        const size_t split = encoding->vertex_bytes;
        wire.meshopt = (WireMeshoptMesh){{encoding->data, split},
                                         {encoding->data + split, encoding->size - split}};
    } else {
        /* Every other format is a WireMeshFile, at the same place in the union. */
        wire.glb.data = (Bytes){encoding->data, encoding->size};
    }
    return wire;
}

void pack_chunk(Buffer *out, const EncodedChunk *chunk)
{
    const Mesh *mesh = chunk->content;
    const Encoding *encoding = chunk->content;
    const ChunkKey key = chunk->key;
    char etag[ETAG_SIZE];
    const WireChunk wire = {
        .head.key = {key.lod, key.at[0], key.at[1], key.at[2]},
        .head.mask = chunk->mask,
        .head.revision = chunk->revision,
        .head.vertices =
            chunk->format == FORMAT_PACKED ? mesh->vertex_count : encoding->vertex_count,
        .head.triangles = chunk_triangles(chunk),
        .head.etag = etag_format(chunk->etag, etag),
        .body = {true, mesh_of(chunk), .has_unchanged = chunk->unchanged,
                 .has_mesh = !chunk->unchanged},
    };
    buffer_reserve(out, chunk_bytes(chunk));
    wire_pack_chunk(out, &wire);
}
