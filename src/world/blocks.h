/* Meshes a chunk of the world: samples it, then runs the mesher or the stitcher. */
#pragma once

#include "mesh/mesher.h"
#include "mesh/stitcher.h"

/* All the scratch memory that one thread needs for that. */
typedef struct Workshop {
    Samples *samples;
    Mesher *mesher;
    Stitcher *stitcher;
} Workshop;

/* NULL when out of memory. */
Workshop *workshop_create(Simd simd);
void workshop_destroy(Workshop *workshop);

/* These return a mesh that the caller owns, or NULL when out of memory. */
Mesh *block_primary(Workshop *workshop, const Field *field, ChunkKey key);
Mesh *block_secondary(Workshop *workshop, const Field *field, ChunkKey key, const Mesh *primary,
                      unsigned mask, int width);
