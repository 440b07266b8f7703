#include "client/mesh.h"

#include "client/vector.h"

void chunk_place(TerrainChunk *chunk, const TerrainInfo *info)
{
    const TerrainChunkKey key = chunk->key;
    chunk->unit = ldexp(info->cell_size, key.lod) / CELL_UNITS;
    chunk->corner = to_public(vec3_scale(vec3(key.x, key.y, key.z), chunk->unit * CHUNK_UNITS));
}

static const void *copy_array(Reply *reply, const void *array, size_t size)
{
    return copy_bytes(reply, (Bytes){array, size}).data;
}

void chunk_copy_mesh(Reply *reply, TerrainChunk *chunk, const Mesh *mesh)
{
    const size_t vertices = chunk->vertex_count = mesh->vertex_count;
    chunk->triangle_count = mesh->triangle_count;
    chunk->positions = copy_array(reply, mesh->positions, vertices * 3 * sizeof *mesh->positions);
    chunk->normals = copy_array(reply, mesh->normals, vertices * 2);
    chunk->materials = copy_array(reply, mesh->materials, vertices);

    const size_t count = (size_t)mesh->triangle_count * 3;
    uint32_t *indices = reply_allocate(reply, count, sizeof *indices);
    for (size_t i = 0; indices && i < count; i++)
        indices[i] = mesh_index(mesh, i);
    chunk->indices = indices;
}
