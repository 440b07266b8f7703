/* A Mesh is a chunk's triangles, laid out as the `packed` format sends them. It is one allocation,
 * which its owner releases with free(). It is immutable once built, so any thread may read it. */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "core/compiler.h"
#include "core/key.h"

enum {
    CLUSTER_SHIFT = 2, /* rays skip cells in clusters of 4×4×4 */
    CHUNK_CLUSTERS = CHUNK_CELLS >> CLUSTER_SHIFT,
};

/* Finds the triangles of a cell. Triangles are in cell order: x fastest, then z, then y. */
typedef struct CellIndex {
    uint32_t surface_layers;                 /* bit y: the layer has triangles */
    uint32_t solid_layers;                   /* bit y: the point at x = z = 0 is solid */
    uint64_t clusters[CHUNK_CLUSTERS];       /* [y], bit z·8 + x: the cluster has triangles */
    uint32_t row_starts_solid[CHUNK_CELLS];  /* [y], bit z: the point at x = 0 is solid */
    uint32_t rows[CHUNK_CELLS][CHUNK_CELLS]; /* [y][z], bit x: the cell has triangles */
    uint16_t rank[CHUNK_CELLS][CHUNK_CELLS]; /* how many cells with triangles precede the row */
    /* Each cell with triangles has an entry: its first triangle << 8 | its solid corners. An extra
     * entry marks the end of the last cell's triangles. */
    uint32_t cells[];
} CellIndex;

typedef struct Mesh {
    uint32_t vertex_count;
    uint32_t triangle_count;
    uint16_t *positions; /* three for each vertex */
    int8_t *normals;     /* two for each vertex, octahedral */
    uint8_t *materials;
    void *indices;    /* see mesh_index() */
    CellIndex *index; /* only in a primary mesh that has triangles */
    bool solid;       /* for a primary mesh with no triangles: whether the chunk is solid */
} Mesh;

/* These leave the arrays for the caller to fill, and return NULL when out of memory. */
Mesh *mesh_create(uint32_t vertex_count, uint32_t triangle_count, uint32_t indexed_cells);
Mesh *mesh_create_empty(bool solid);

/* Stores `count` indices from position `first` on, at the mesh's own index width. */
void mesh_set_indices(Mesh *mesh, size_t first, const uint32_t *indices, size_t count);

/* Whether the low corner of a cell of a primary mesh is solid. */
bool mesh_corner_solid(const Mesh *mesh, int x, int y, int z);

Vec3 normal_decode(const int8_t normal[2]);

static inline size_t index_width(uint32_t vertex_count)
{
    return vertex_count > UINT16_MAX ? 4 : 2;
}

static inline size_t mesh_index_bytes(const Mesh *mesh)
{
    return (size_t)mesh->triangle_count * 3 * index_width(mesh->vertex_count);
}

/* Returns the total size of the four arrays, which lie end to end from `indices` on. */
static inline size_t mesh_array_bytes(const Mesh *mesh)
{
    return (size_t)(mesh->materials + mesh->vertex_count - (const uint8_t *)mesh->indices);
}

static inline uint32_t mesh_index(const Mesh *mesh, size_t at)
{
    if (index_width(mesh->vertex_count) == 4)
        return ((const uint32_t *)mesh->indices)[at];
    return ((const uint16_t *)mesh->indices)[at];
}

/* Returns the entry of the first cell with triangles at or after this one. */
static inline const uint32_t *cell_index_find(const CellIndex *index, int x, int y, int z)
{
    uint32_t before = index->rows[y][z] & ((1U << x) - 1);
    return &index->cells[index->rank[y][z] + count_bits32(before)];
}

/* Returns one bit for each four cells of a row, set if any of the four is. */
static inline uint64_t row_clusters(uint32_t row)
{
    row = (row | row >> 1 | row >> 2 | row >> 3) & 0x11111111;
    row = (row | row >> 3) & 0x03030303;
    return (row * 0x01041040) >> 24;
}

/* Encodes a direction in octahedral form. The vector may have any length but zero. */
static inline void normal_encode(float x, float y, float z, int8_t normal[2])
{
    float sum = fabsf(x) + fabsf(y) + fabsf(z);
    float u = x / sum;
    float v = y / sum;
    normal[0] = (int8_t)lrintf((z < 0 ? copysignf(1 - fabsf(v), u) : u) * 127);
    normal[1] = (int8_t)lrintf((z < 0 ? copysignf(1 - fabsf(u), v) : v) * 127);
}
