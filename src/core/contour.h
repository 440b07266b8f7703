/* A contour is all that a primary mesh is made from: a chunk's signs and its crossings. These
 * functions keep no state, so any thread may call them. */
#pragma once

#include "core/crossings.h"
#include "core/mesh.h"

/* The crossings are in the mesher's order, with their edges, and have the room that
 * crossings_init() gives. A Contour borrows both. */
typedef struct Contour {
    SignRows *signs;
    Crossings *crossings;
} Contour;

/* Lists the crossed edges from the signs, in the mesher's order, without triangulating. */
void contour_list_edges(Contour contour);

/* Recovers the contour that a primary mesh was made from. */
void contour_of_mesh(const Mesh *primary, Contour contour);
