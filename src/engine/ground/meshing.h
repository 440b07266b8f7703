/* Meshes a chunk of the world: samples the field, lays the edits over it, and runs the mesher or
 * the stitcher. Any thread may do this with a Scratch of its own. */
#pragma once

#include "core/lattice.h"
#include "engine/ground/overlay.h"

/* The working memory that one thread needs to mesh chunks and draft edits. */
typedef struct Scratch {
    Samples *samples;
    Mesher *mesher;
    Stitcher *stitcher;
    LatticeCoder *coder;
} Scratch;

/* `source_bytes` is the source's `scratch_bytes`. Returns NULL when out of memory. */
Scratch *scratch_create(Simd simd, size_t source_bytes);
void scratch_destroy(Scratch *scratch);

typedef struct PlacedBrick {
    BrickVersion version;
    const Brick *brick;
} PlacedBrick;

/* The field and bricks around a chunk, all borrowed. It must include every brick that meets the
 * grids to be sampled: grid_of_chunk() or grid_of_face(), with their aprons. */
typedef struct Ground {
    const Field *field;
    const PlacedBrick *bricks;
    size_t brick_count;
} Ground;

/* Leaves a chunk's contour in the scratch's mesher, if it returns FILL_MIXED. */
Fill ground_contour(Scratch *scratch, Ground ground, ChunkKey key);

/* These return a mesh that the caller owns, or NULL when out of memory. */
Mesh *ground_mesh_primary(Scratch *scratch, Ground ground, ChunkKey key);
Mesh *ground_mesh_secondary(Scratch *scratch, Ground ground, ChunkKey key, const Mesh *primary,
                            unsigned mask, int width);

/* Like ground_mesh_secondary(), and adds each face to the chunk that the scratch's coder has
 * begun. */
Mesh *ground_code_secondary(Scratch *scratch, Ground ground, ChunkKey key, const Mesh *primary,
                            unsigned mask, int width);

/* Makes a primary mesh from the scratch's samples as they are: a grid of a chunk's size, with its
 * apron. */
Mesh *ground_mesh_samples(Scratch *scratch, const Field *field, const Overlay *overlay);
