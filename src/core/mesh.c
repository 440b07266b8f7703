#include "core/mesh.h"

#include <stdlib.h>
#include <string.h>

Mesh *mesh_create(uint32_t vertex_count, uint32_t triangle_count, uint32_t indexed_cells)
{
    Mesh head = {.vertex_count = vertex_count, .triangle_count = triangle_count};
    size_t index_size = 0;
    if (indexed_cells > 0)
        index_size = sizeof(CellIndex) + (indexed_cells + 1) * sizeof(uint32_t);

    /* The widest elements come first, so that each array is aligned. */
    size_t indices_at = sizeof(Mesh) + index_size;
    size_t positions_at = indices_at + mesh_index_bytes(&head);
    size_t normals_at = positions_at + (size_t)vertex_count * 3 * sizeof(uint16_t);
    size_t materials_at = normals_at + (size_t)vertex_count * 2;

    Mesh *mesh = malloc(materials_at + vertex_count);
    if (!mesh)
        return NULL;
    uint8_t *bytes = (uint8_t *)mesh;
    head.index = indexed_cells > 0 ? (void *)(mesh + 1) : NULL;
    head.indices = bytes + indices_at;
    head.positions = (void *)(bytes + positions_at);
    head.normals = (void *)(bytes + normals_at);
    head.materials = bytes + materials_at;
    *mesh = head;
    return mesh;
}

Mesh *mesh_create_empty(bool solid)
{
    Mesh *mesh = mesh_create(0, 0, 0);
    if (mesh)
        mesh->solid = solid;
    return mesh;
}

void mesh_set_indices(Mesh *mesh, size_t first, const uint32_t *indices, size_t count)
{
    if (index_width(mesh->vertex_count) == 4) {
        memcpy((uint32_t *)mesh->indices + first, indices, count * sizeof *indices);
        return;
    }
    uint16_t *narrow = (uint16_t *)mesh->indices + first;
    for (size_t i = 0; i < count; i++)
        narrow[i] = (uint16_t)indices[i];
}

bool mesh_corner_solid(const Mesh *mesh, int x, int y, int z)
{
    const CellIndex *index = mesh->index;
    if (!index)
        return mesh->solid;
    if ((index->rows[y][z] & ((1U << x) - 1)) == 0)
        return index->row_starts_solid[y] >> z & 1;
    /* The sign is the same here as at the +x corner of the row's previous cell with triangles. */
    return cell_index_find(index, x, y, z)[-1] >> 1 & 1;
}

Vec3 normal_decode(const int8_t normal[2])
{
    double x = normal[0] / 127.0;
    double y = normal[1] / 127.0;
    double z = 1 - fabs(x) - fabs(y);
    double fold = MAX(-z, 0);
    return vec3_normalize(vec3(x - copysign(fold, x), y - copysign(fold, y), z));
}
