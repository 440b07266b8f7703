/* Builds a chunk's primary mesh from signs and crossings, by Lengyel's Transvoxel algorithm. The
 * primary mesh is the chunk's surface when no neighbour is finer; stitcher.h handles the rest.
 *
 *     1. Set mesher->signs.
 *     2. Call mesher_triangulate(), which lists the crossed edges in mesher->crossings.
 *     3. Set the step, normal and material of each crossing.
 *     4. Call mesher_primary().
 *
 * A mesher is scratch memory that belongs to one thread. Keep it for many chunks, because creating
 * one derives the case table. */
#pragma once

#include "core/cells.h"
#include "core/simd.h"

typedef struct Mesher {
    Simd simd;
    SignRows signs;
    Crossings crossings;
    Cells cells;
} Mesher;

/* Returns NULL when out of memory. */
Mesher *mesher_create(Simd simd);
void mesher_destroy(Mesher *mesher);

/* Lists the crossed edges and the triangles of every cell, from the signs alone. */
void mesher_triangulate(Mesher *mesher);

/* Returns the primary mesh, which the caller owns, or NULL when out of memory. */
Mesh *mesher_primary(const Mesher *mesher);
