/* Codes a contour as its difference from another: a box that holds the changes, the signs that
 * flipped in it, and the crossings that are new or changed. */
#pragma once

#include "core/contour.h"
#include "core/lattice/entropy.h"

/* A decoder gets all of `after`. */
void code_patch(Entropy *entropy, Contour before, Contour after);
