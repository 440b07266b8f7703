/* Builds a secondary mesh, which joins a chunk to finer neighbours with no crack. It is a copy of
 * the primary mesh, inset (pulled back) from each face in a mask, with transition cells in the gap.
 *
 *     1. Call stitcher_begin().
 *     2. For each face in the mask that may hold surface, call stitcher_begin_face(), set the step,
 *        normal and material of each crossing, and call stitcher_add_face().
 *     3. Call stitcher_finish().
 *
 * A stitcher is scratch memory that belongs to one thread. Keep it for many chunks, because
 * creating one derives the case table. */
#pragma once

#include "core/crossings.h"
#include "core/mesh.h"

/* A face has four finer neighbours, each on a quarter of it. A quarter is numbered 1 for its high
 * half along the face's u, plus 2 for that along v. */
enum {
    FACE_QUARTERS = 4
};

typedef struct Stitcher Stitcher;

/* Returns NULL when out of memory. */
Stitcher *stitcher_create(void);
void stitcher_destroy(Stitcher *stitcher);

/* Starts a mesh. `width` is the inset in position units. The primary must last until
 * stitcher_finish(). */
void stitcher_begin(Stitcher *stitcher, const Mesh *primary, unsigned mask, int width);

/* Lists the crossed edges of a face in `crossings`, in cells of the finer level. The signs at even
 * u and v must equal those that the primary mesh was made from. A mesher's crossings are large
 * enough, and are free once mesher_primary() has returned. */
void stitcher_begin_face(Stitcher *stitcher, int face, const FaceSigns *signs,
                         Crossings *crossings);

/* Leaves out the transition cells of all but these quarters, a bit for each, and takes the edges
 * that only those cells have off the list. The signs that only they have may then be anything. */
void stitcher_keep_quarters(Stitcher *stitcher, unsigned quarters, Crossings *crossings);

/* Adds the face's transition cells, from the completed crossings. */
void stitcher_add_face(Stitcher *stitcher, const Crossings *crossings);

/* Returns the secondary mesh, which the caller owns, or NULL when out of memory. */
Mesh *stitcher_finish(const Stitcher *stitcher);

/* Moves a vertex of a primary mesh to its place under a mask. */
void inset_position(uint16_t position[3], unsigned mask, int width);
