/* Contours with memory of their own, and checks of them. These do not use cmocka, so a fuzz target
 * or a benchmark may call them. */
#pragma once

#include "core/lattice.h"

typedef struct OwnedContour {
    Contour contour; /* of the two below */
    SignRows signs;
    Crossings crossings;
} OwnedContour;

/* Aborts when out of memory. */
OwnedContour *owned_contour_create(void);
void owned_contour_destroy(OwnedContour *owned);

bool contours_equal(Contour a, Contour b);

/* Whether the edges are those that the signs cross, and every sign and step is in range. */
bool contour_is_valid(Contour contour);
