/* A line against the triangles of one cell of a primary mesh. Pure functions.
 *
 * Whether the line passes through a triangle is decided exactly (see line.h), so it neither slips
 * between two triangles nor counts in both. Only t is rounded. */
#pragma once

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
    double t_exit;                   /* from the cell */
} CellHits;

/* A line as seen from a chunk's low corner. It borrows what it points to. */
typedef struct MeshRay {
    const Mesh *mesh;
    const LatticeRay *ray;
    const Walker *chunk;
    Vec3 entry; /* into the chunk, in position units */
} MeshRay;

static inline MeshRay mesh_ray_through(const Mesh *mesh, const Walker *chunk, const LatticeRay *ray)
{
    Vec3 corner = vec3_scale(vec3(chunk->cell[0], chunk->cell[1], chunk->cell[2]), CHUNK_CELLS);
    Vec3 entry = vec3_step(vec3_sub(ray->origin, corner), ray->direction, chunk->t_enter);
    return (MeshRay){mesh, ray, chunk, vec3_scale(entry, CELL_UNITS)};
}

/* One that has triangles. */
typedef struct Cell {
    int at[3];             /* in its chunk */
    const uint32_t *entry; /* in the index */
} Cell;

/* Lists the crossings that lie after the line's origin.
 * False if there are none. */
bool triangles_cross(const MeshRay *mesh_ray, const Cell *cell, CellHits *found);

/* How many times the solid covers the line's origin, which must lie in this mesh: 0 in air. */
int triangles_winding(const Mesh *mesh, const LatticeRay *ray);
