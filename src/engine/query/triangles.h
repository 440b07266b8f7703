/* Tests a ray against the triangles of one cell of a primary mesh. These functions keep no state,
 * so any thread may call them.
 *
 * Whether the ray passes through a triangle is decided exactly (see lattice_ray.h), so it neither
 * slips between two triangles nor counts in both. Only t is rounded. */
#pragma once

#include "base/extent.h"
#include "core/mesh.h"
#include "engine/query/walker.h"

enum {
    MAX_CELL_HITS = 5
};

typedef struct TriangleHit {
    double t;
    bool entering;
    uint8_t material; /* of the nearest corner */
    Vec3 normal;      /* out of the solid, of any length */
} TriangleHit;

typedef struct CellHits {
    int count;
    TriangleHit hits[MAX_CELL_HITS]; /* nearest first */
    double t_exit;                   /* where the ray leaves the cell */
} CellHits;

/* A ray in the frame of a chunk's low corner. It borrows what it points to. */
typedef struct MeshRay {
    const Mesh *mesh;
    const LatticeRay *ray;
    const Walker *chunk;
    Vec3 entry; /* where the ray enters the chunk, in position units */
} MeshRay;

static inline MeshRay mesh_ray_through(const Mesh *mesh, const Walker *chunk, const LatticeRay *ray)
{
    Vec3 corner = vec3_scale(vec3(chunk->cell[0], chunk->cell[1], chunk->cell[2]), CHUNK_CELLS);
    Vec3 entry = vec3_step(vec3_sub(ray->origin, corner), ray->direction, chunk->t_enter);
    return (MeshRay){mesh, ray, chunk, vec3_scale(entry, CELL_UNITS)};
}

/* A cell that has triangles. */
typedef struct Cell {
    int at[3];             /* in its chunk */
    const uint32_t *entry; /* in the mesh's CellIndex */
} Cell;

/* Lists the crossings that lie after the ray's origin. Returns false if there are none. */
bool triangles_cross(const MeshRay *mesh_ray, const Cell *cell, CellHits *found);

/* Returns how many times solid covers the ray's origin, or 0 in air. The origin must lie in this
 * mesh's chunk. */
int triangles_winding(const Mesh *mesh, const LatticeRay *ray);

/* Returns the part of some level-0 cells that is in a chunk, from that chunk's low corner. */
static inline Extent cells_within_chunk(Extent cells, ChunkKey key)
{
    for (int axis = 0; axis < 3; axis++) {
        cells.min[axis] = MAX(cells.min[axis] - key.at[axis] * CHUNK_CELLS, 0);
        cells.max[axis] = MIN(cells.max[axis] - key.at[axis] * CHUNK_CELLS, CHUNK_CELLS - 1);
    }
    return cells;
}

typedef struct TriangleRun {
    uint32_t first, end;
} TriangleRun;

/* Returns the triangles of the cells from `first_x` to `last_x`. The mesh must have an index. */
static inline TriangleRun triangles_in_row(const Mesh *mesh, int first_x, int last_x, int y, int z)
{
    const uint32_t cells = mesh->index->rows[y][z] << (CHUNK_CELLS - 1 - last_x) >>
                           (CHUNK_CELLS - 1 - last_x + first_x);
    if (!cells)
        return (TriangleRun){0};
    const uint32_t *first = cell_index_find(mesh->index, first_x, y, z);
    return (TriangleRun){first[0] >> 8, first[count_bits32(cells)] >> 8};
}
