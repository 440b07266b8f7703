/* Redistancing: works out how far samples lie from the surface, from the surface alone.
 *
 * A sample's own value can be trusted only at the end of a crossed edge. Elsewhere it may be the
 * source's value from before an edit moved the surface, or tell of a surface that has since been
 * buried. So a brush that works by distance asks here. These functions keep no state. */
#pragma once

#include "engine/ground/neighbours.h"

enum {
    /* How many more points the grid needs on each side, beyond the distance that is asked for. */
    REDISTANCE_MARGIN = 2
};

/* Each array is indexed as the samples are. */
typedef struct Distances {
    /* The signed distance times the slope, so that it carries on from the values at the nearest
     * crossing. At the end of a crossed edge it is the sample's own value. */
    float value[GRID_MAX_POINTS];
    float slope[GRID_MAX_POINTS];   /* by how much values change in a cell, at that crossing */
    int32_t solid[GRID_MAX_POINTS]; /* the index of that crossing's solid end, or −1 for none */
} Distances;

/* Sets the distances of these points. One with no crossing within `depth` cells gets that depth. */
void redistance(const Samples *samples, Extent points, double depth, Distances *distances);
