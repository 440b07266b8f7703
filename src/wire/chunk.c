#include "wire/chunk.h"

Etag etag_of(uint64_t digest)
{
    Etag etag = {{0}};
    for (int i = 15; i >= 0; i--, digest >>= 4)
        etag.text[i] = "0123456789abcdef"[digest & 15];
    return etag;
}

void pack_chunk(Buffer *out, const ChunkReply *chunk)
{
    const Mesh *mesh = chunk->mesh;
    size_t vertices = mesh->vertex_count;
    buffer_reserve(out, 256 + (chunk->unchanged ? 0 : mesh->bytes));
    pack_map(out, chunk->unchanged ? 10 : 13);
    put_int(out, "lod", chunk->key.lod);
    put_int(out, "x", chunk->key.at[0]);
    put_int(out, "y", chunk->key.at[1]);
    put_int(out, "z", chunk->key.at[2]);
    put_uint(out, "mask", chunk->mask);
    put_uint(out, "revision", chunk->revision);
    put_uint(out, "vertices", vertices);
    put_uint(out, "triangles", mesh->triangle_count);
    put_string(out, "etag", chunk->etag.text);
    if (chunk->unchanged) {
        put_bool(out, "unchanged", true);
        return;
    }
    put_bytes(out, "positions", mesh->positions, vertices * 3 * sizeof *mesh->positions);
    put_bytes(out, "normals", mesh->normals, vertices * 2);
    put_bytes(out, "materials", mesh->materials, vertices);
    put_bytes(out, "indices", mesh->indices, mesh_index_bytes(mesh));
}
