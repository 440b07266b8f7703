/* Secondary meshes: a copy of the primary, inset, plus the transition cells of some faces.
 *
 * A stitcher is scratch memory that belongs to one thread. After stitcher_begin(), each face of
 * the mask is added in steps, unless it is known to hold no surface. */
#pragma once

#include "core/kernels.h"
#include "core/mesh.h"

enum {
    FACE_POINTS = 2 * CHUNK_CELLS + 1
};

typedef struct Stitcher Stitcher;

/* NULL when out of memory. */
Stitcher *stitcher_create(void);
void stitcher_destroy(Stitcher *stitcher);

/* `width` is in position units. The primary must last until stitcher_finish(). */
void stitcher_begin(Stitcher *stitcher, const Mesh *primary, unsigned mask, int width);

/* Takes the signs of a face from grid_of_face() with its apron. */
void stitcher_find_signs(Stitcher *stitcher, int face, const Samples *samples);

/* Lists the crossed edges of the face's fine side. */
void stitcher_list_edges(const Stitcher *stitcher, Crossings *crossings);

/* Adds the face's transition cells, from the completed crossings. */
void stitcher_add_face(Stitcher *stitcher, const Crossings *crossings);

/* The secondary mesh, which the caller owns. NULL when out of memory. */
Mesh *stitcher_finish(const Stitcher *stitcher);

/* Moves a vertex of a primary mesh to its place under a mask. */
void inset_position(uint16_t position[3], unsigned mask, int width);
