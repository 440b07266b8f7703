/* Encodes a mesh as an AppGameKit memblock. That engine is left-handed, so z is negated. */
#include "formats/formats.h"

typedef struct Vertex {
    float position[3], normal[3], uv[2];
} Vertex;

/* For each attribute: its type (float), components, whether to normalise, and its padded name. */
static const char attributes[36] = "\0\3\0\14position\0\0\0\0"
                                   "\0\3\0\10normal\0\0"
                                   "\0\2\0\4uv\0";

void agk_encode(const Mesh *mesh, double unit, Buffer *out)
{
    const uint32_t vertices_at = 6 * sizeof(uint32_t) + sizeof attributes;
    const uint32_t header[6] = {mesh->vertex_count,
                                mesh->triangle_count * 3,
                                3,
                                sizeof(Vertex),
                                vertices_at,
                                vertices_at + mesh->vertex_count * (uint32_t)sizeof(Vertex)};
    buffer_reserve(out, header[5] + header[1] * sizeof(uint32_t));
    BUFFER_PUSH(out, header);
    BUFFER_PUSH(out, attributes);
    for (size_t i = 0; i < mesh->vertex_count; i++) {
        const uint16_t *at = &mesh->positions[3 * i];
        Vec3 normal = normal_decode(&mesh->normals[2 * i]);
        Vertex vertex = {
            {(float)(at[0] * unit), (float)(at[1] * unit), (float)(-at[2] * unit)},
            {(float)normal.x, (float)normal.y, (float)-normal.z},
            {(float)at[0] / CHUNK_UNITS, (float)at[2] / CHUNK_UNITS},
        };
        BUFFER_PUSH(out, vertex);
    }
    for (size_t i = 0; i < header[1]; i++) {
        uint32_t index = mesh_index(mesh, i);
        BUFFER_PUSH(out, index);
    }
}
