/* A chunk's mesh in the forms that Godot draws and collides with. Positions are metres from the
 * chunk's corner, and triangles are clockwise from the air. */
#pragma once

#include <terrain/chunk.h>

#include "godot.h"

/* The buffers of a surface for RenderingServer.mesh_add_surface(), in a Dictionary: positions,
 * normals, tangents, indices, and the materials in COLOR. */
Variant surface_from_chunk(const TerrainChunk *chunk);

/* An Array of PackedVector3Arrays, each with the triangles of one block of 8×8×8 cells. A block is
 * quick to make a shape of, and an edit leaves most blocks as they were. */
Variant faces_from_chunk(const TerrainChunk *chunk);

static inline Vector3 local_position(const TerrainChunk *chunk, uint32_t vertex)
{
    const uint16_t *units = &chunk->positions[3 * vertex];
    return (Vector3){(float)(units[0] * chunk->unit), (float)(units[1] * chunk->unit),
                     (float)(units[2] * chunk->unit)};
}

/* The vertex at one corner of a triangle, in Godot's winding. */
static inline uint32_t clockwise_vertex(const TerrainChunk *chunk, uint32_t triangle, int corner)
{
    return chunk->indices[3 * triangle + 2 - corner];
}
