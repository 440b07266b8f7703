#include "wire/chunk.h"

#include <string.h>

enum {
    ETAG_SIZE = 16
};

static const char hex_digits[16] = "0123456789abcdef";

const char *const format_names[FORMAT_COUNT + 1] = {"packed", "meshopt", "glb", "agk"};

static void put_etag(Buffer *out, uint64_t etag)
{
    char text[ETAG_SIZE + 1] = "";
    for (int i = ETAG_SIZE - 1; i >= 0; i--, etag >>= 4)
        text[i] = hex_digits[etag & 15];
    put_string(out, "etag", text);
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

static void put_mesh(Buffer *out, const Mesh *mesh)
{
    size_t vertices = mesh->vertex_count;
    put_bytes(out, "positions", mesh->positions, vertices * 3 * sizeof *mesh->positions);
    put_bytes(out, "normals", mesh->normals, vertices * 2);
    put_bytes(out, "materials", mesh->materials, vertices);
    put_bytes(out, "indices", mesh->indices, mesh_index_bytes(mesh));
}

void pack_chunk(Buffer *out, const EncodedChunk *chunk)
{
    static const size_t mesh_pairs[FORMAT_COUNT] = {4, 2, 1, 1};
    const Mesh *mesh = chunk->content;
    const Encoding *encoding = chunk->content;
    buffer_reserve(out, chunk_bytes(chunk));
    pack_map(out, 9 + (chunk->unchanged ? 1 : mesh_pairs[chunk->format]));
    put_int(out, "lod", chunk->key.lod);
    put_int(out, "x", chunk->key.at[0]);
    put_int(out, "y", chunk->key.at[1]);
    put_int(out, "z", chunk->key.at[2]);
    put_uint(out, "mask", chunk->mask);
    put_uint(out, "revision", chunk->revision);
    put_uint(out, "vertices",
             chunk->format == FORMAT_PACKED ? mesh->vertex_count : encoding->vertex_count);
    put_uint(out, "triangles", chunk_triangles(chunk));
    put_etag(out, chunk->etag);
    if (chunk->unchanged) {
        put_bool(out, "unchanged", true);
    } else if (chunk->format == FORMAT_PACKED) {
        put_mesh(out, mesh);
    } else if (chunk->format == FORMAT_MESHOPT) {
        put_bytes(out, "vertex_data", encoding->data, encoding->vertex_bytes);
        put_bytes(out, "index_data", encoding->data + encoding->vertex_bytes,
                  encoding->size - encoding->vertex_bytes);
    } else {
        put_bytes(out, "data", encoding->data, encoding->size);
    }
}
