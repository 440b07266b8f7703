/* Samples to triangles, by Lengyel's Transvoxel algorithm.
 *
 * A mesher is scratch memory that belongs to one thread. Meshing goes in steps, so that the caller
 * can lay edits over the crossings before they are copied out as a Mesh. */
#pragma once

#include "core/cells.h"
#include "engine/field/field.h"

enum {
    MAX_VERTICES = 3 * CHUNK_CELLS * CHUNK_POINTS * CHUNK_POINTS
};

typedef struct Mesher {
    Simd simd;
    SignRows signs;
    Crossings crossings;
    Cells cells;
} Mesher;

/* NULL when out of memory. */
Mesher *mesher_create(Simd simd);
void mesher_destroy(Mesher *mesher);

/* Sets `signs` from a chunk's grid with its apron. */
void mesher_find_signs(Mesher *mesher, const Samples *samples);

/* From `signs`: lists the crossed edges in `crossings`, and the triangles of every cell. */
void mesher_triangulate(Mesher *mesher);

/* Completes `crossings` for the edges listed there. */
void mesher_place_crossings(Mesher *mesher, const Field *field, const Samples *samples);

/* The primary mesh, which the caller owns. NULL when out of memory. */
Mesh *mesher_primary(const Mesher *mesher);
