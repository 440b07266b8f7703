/* A chunk's triangles, laid out as the `packed` format sends them.
 * One allocation, released with free(). Immutable once built, so any thread may read it. */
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
    uint32_t surface_layers;                 /* bit y: it has triangles */
    uint32_t solid_layers;                   /* bit y: the lattice point at x = z = 0 */
    uint64_t clusters[CHUNK_CLUSTERS];       /* [y], bit z·8 + x: it has triangles */
    uint32_t row_starts_solid[CHUNK_CELLS];  /* [y], bit z: the lattice point at x = 0 */
    uint32_t rows[CHUNK_CELLS][CHUNK_CELLS]; /* [y][z], bit x: the cell has triangles */
    uint16_t rank[CHUNK_CELLS][CHUNK_CELLS]; /* such cells before this row */
    uint32_t cells[]; /* first triangle << 8 | solid corners; one more entry ends the last */
} CellIndex;

typedef struct Mesh {
    uint32_t vertex_count;
    uint32_t triangle_count;
    uint16_t *positions; /* 3 a vertex */
    int8_t *normals;     /* 2 a vertex, octahedral */
    uint8_t *materials;
    void *indices;    /* see mesh_index() */
    CellIndex *index; /* only in a primary mesh that has triangles */
    bool solid;       /* what fills a primary mesh that has none */
} Mesh;

/* The arrays are left for the caller to fill. NULL when out of memory. */
Mesh *mesh_create(uint32_t vertex_count, uint32_t triangle_count, uint32_t indexed_cells);
Mesh *mesh_create_empty(bool solid);

/* Stores `count` indices from the `first` on, at the mesh's own width. */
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

/* Of the four arrays, which lie end to end from `indices` on. */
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

/* The entry of the first cell with triangles at or after this one. */
static inline const uint32_t *cell_index_find(const CellIndex *index, int x, int y, int z)
{
    uint32_t before = index->rows[y][z] & ((1U << x) - 1);
    return &index->cells[index->rank[y][z] + count_bits32(before)];
}

/* One bit for each four of a row's cells. */
static inline uint64_t row_clusters(uint32_t row)
{
    row = (row | row >> 1 | row >> 2 | row >> 3) & 0x11111111;
    row = (row | row >> 3) & 0x03030303;
    return (row * 0x01041040) >> 24;
}

/* Requires a vector that is not zero; its length does not matter. */
static inline void normal_encode(float x, float y, float z, int8_t normal[2])
{
    float sum = fabsf(x) + fabsf(y) + fabsf(z);
    float u = x / sum;
    float v = y / sum;
    normal[0] = (int8_t)lrintf((z < 0 ? copysignf(1 - fabsf(v), u) : u) * 127);
    normal[1] = (int8_t)lrintf((z < 0 ? copysignf(1 - fabsf(u), v) : v) * 127);
}
