/* Codes what the heights leave open: their normals and materials, and the crossings along x and z.
 * Where the ground is a plain function of x and z, the heights predict all these almost exactly,
 * because the predictions retrace how the samples were turned into crossings. */
#pragma once

#include "core/lattice/columns.h"

/* Call it after code_columns() has succeeded. A decoder gets every step, normal and material. */
void code_surface(Entropy *entropy, Columns *columns, Crossings *crossings);
