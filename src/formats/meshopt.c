/* Encodes a mesh with meshoptimizer's vertex and index codecs. */
#include <meshoptimizer.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "formats/formats.h"

/* The codec needs a multiple of four bytes. Constant padding compresses to almost nothing. */
typedef struct Vertex {
    uint16_t position[3];
    int8_t normal[2];
    uint8_t material;
    uint8_t unused[3];
} Vertex;

/* The library's defaults change between releases. These are the versions that every decoder
 * reads. */
static void pin_versions(void)
{
    meshopt_encodeVertexVersion(0);
    meshopt_encodeIndexVersion(1);
}

/* Numbers the vertices in the order of their first use, which is what the index codec predicts. */
static void reorder(const Mesh *mesh, uint32_t *restrict numbers, uint32_t *restrict order,
                    uint32_t *restrict indices)
{
    uint32_t count = 0;
    memset(numbers, 0, mesh->vertex_count * sizeof *numbers);
    for (size_t i = 0; i < (size_t)mesh->triangle_count * 3; i++) {
        /* This is branchless, since about one index in six is new and nothing predicts which. */
        uint32_t old = mesh_index(mesh, i);
        uint32_t is_new = numbers[old] == 0;
        order[count] = old;
        count += is_new;
        numbers[old] |= count & -is_new;
        indices[i] = numbers[old] - 1;
    }
}

static void interleave(const Mesh *mesh, const uint32_t *order, Vertex *restrict vertices)
{
    for (size_t i = 0; i < mesh->vertex_count; i++) {
        size_t old = order[i];
        vertices[i] = (Vertex){.material = mesh->materials[old]};
        memcpy(vertices[i].position, &mesh->positions[3 * old], sizeof vertices->position);
        memcpy(vertices[i].normal, &mesh->normals[2 * old], sizeof vertices->normal);
    }
}

size_t meshopt_encode(const Mesh *mesh, Buffer *out)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, pin_versions);

    size_t vertex_count = mesh->vertex_count;
    size_t index_count = (size_t)mesh->triangle_count * 3;
    size_t vertex_room = meshopt_encodeVertexBufferBound(vertex_count, sizeof(Vertex));
    size_t index_room = meshopt_encodeIndexBufferBound(index_count, vertex_count);
    /* calloc() is avoided: jemalloc clears a large block by returning its pages, which must then be
     * faulted in again. */
    uint32_t *numbers = malloc((2 * vertex_count + 1 + index_count) * sizeof *numbers);
    Vertex *vertices = malloc(vertex_count * sizeof *vertices);
    size_t vertex_bytes = 0;
    out->failed |= !numbers || !vertices;
    if (numbers && vertices && buffer_reserve(out, vertex_room + index_room)) {
        uint32_t *order = numbers + vertex_count;
        uint32_t *indices = order + vertex_count + 1;
        reorder(mesh, numbers, order, indices);
        interleave(mesh, order, vertices);
        vertex_bytes = meshopt_encodeVertexBuffer(out->data + out->size, vertex_room, vertices,
                                                  vertex_count, sizeof(Vertex));
        out->size += vertex_bytes;
        out->size +=
            meshopt_encodeIndexBuffer(out->data + out->size, index_room, indices, index_count);
    }
    free(numbers);
    free(vertices);
    return vertex_bytes;
}
