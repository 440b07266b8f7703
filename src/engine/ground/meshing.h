/* Meshes a chunk of the world: samples it, lays the edits over it, and runs the mesher or the
 * stitcher. */
#pragma once

#include "core/stitcher.h"
#include "engine/ground/overlay.h"

/* All the scratch memory that one thread needs for that. */
typedef struct Scratch {
    Samples *samples;
    Mesher *mesher;
    Stitcher *stitcher;
} Scratch;

/* NULL when out of memory. */
Scratch *scratch_create(Simd simd);
void scratch_destroy(Scratch *scratch);

typedef struct PlacedBrick {
    BrickVersion version;
    const Brick *brick;
} PlacedBrick;

/* The world around a chunk, all borrowed. It has every brick that meets the grids to be sampled:
 * grid_of_chunk() or grid_of_face(), with their aprons. */
typedef struct Ground {
    const Field *field;
    const PlacedBrick *bricks;
    size_t brick_count;
} Ground;

/* These return a mesh that the caller owns, or NULL when out of memory. */
Mesh *ground_mesh_primary(Scratch *scratch, Ground ground, ChunkKey key);
Mesh *ground_mesh_secondary(Scratch *scratch, Ground ground, ChunkKey key, const Mesh *primary,
                            unsigned mask, int width);
