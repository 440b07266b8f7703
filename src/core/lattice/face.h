/* Codes what the next finer level has on a face of a chunk. */
#pragma once

#include "core/crossings.h"
#include "core/lattice/entropy.h"

/* The points at even u and v are the primary's, and are not coded. So whatever a decoder reads, its
 * signs are fit for the stitcher. */
void code_face_signs(Entropy *entropy, int face, const SignRows *primary, FaceSigns *signs);

/* The crossings have the edges that stitcher_begin_face() lists. */
void code_face_crossings(Entropy *entropy, int face, const FaceSigns *signs, Crossings *crossings);
