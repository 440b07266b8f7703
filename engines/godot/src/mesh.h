/* A chunk's mesh in the forms that Godot draws and collides with. Positions are metres from the
 * chunk's corner on its grid, and triangles are clockwise from the air. */
#pragma once

#include <math.h>
#include <terrain/chunk.h>

#include "godot.h"

/* The buffers of a surface for RenderingServer.mesh_add_surface(), in a Dictionary: positions,
 * normals, tangents, indices, and the materials in COLOR. */
Variant surface_from_chunk(const TerrainChunk *chunk);

/* An Array of PackedVector3Arrays, each with the triangles of one block of 8×8×8 cells. A block is
 * quick to make a shape of, and an edit leaves most blocks as they were. */
Variant faces_from_chunk(const TerrainChunk *chunk);

/* The largest power of two within level 0's position unit. Corners and vertices are rounded to it,
 * so that with any cell size, chunks that share a vertex put it at the same 32-bit position. */
static inline double grid_of(const TerrainChunk *chunk)
{
    return ldexp(1, ilogb(chunk->unit) - chunk->key.lod);
}

static inline TerrainVec3 to_grid(TerrainVec3 point, double grid)
{
    return (TerrainVec3){rint(point.x / grid) * grid, rint(point.y / grid) * grid,
                         rint(point.z / grid) * grid};
}

static inline Vector3 local_position(const TerrainChunk *chunk, uint32_t vertex)
{
    const double grid = grid_of(chunk);
    /* Counting in units from the world's centre gives every chunk the same product. */
    const uint16_t *units = &chunk->positions[3 * vertex];
    const TerrainVec3 exact = {(32768.0 * chunk->key.x + units[0]) * chunk->unit,
                               (32768.0 * chunk->key.y + units[1]) * chunk->unit,
                               (32768.0 * chunk->key.z + units[2]) * chunk->unit};
    const TerrainVec3 at = to_grid(exact, grid), corner = to_grid(chunk->corner, grid);
    return (Vector3){(float)(at.x - corner.x), (float)(at.y - corner.y), (float)(at.z - corner.z)};
}

/* The vertex at one corner of a triangle, in Godot's winding. */
static inline uint32_t clockwise_vertex(const TerrainChunk *chunk, uint32_t triangle, int corner)
{
    return chunk->indices[3 * triangle + 2 - corner];
}
