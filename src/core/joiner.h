/* Makes a chunk's mesh from its own contour and those of its finer neighbours. Every vertex that a
 * transition cell needs lies on a face of one of those, so a client needs nothing else to stitch.
 *
 * A joiner is scratch memory that belongs to one thread. Keep it for many chunks. */
#pragma once

#include "core/lattice.h"

/* A contour in one allocation, which its owner releases with free(). */
typedef struct StoredContour {
    SignRows signs;
    Crossings crossings;
} StoredContour;

/* Returns NULL when out of memory. */
StoredContour *contour_store(Contour contour);

/* Copies it out again. */
void contour_load(const StoredContour *stored, Contour contour);

typedef struct FinerNeighbours {
    const StoredContour *at[FACE_COUNT][FACE_QUARTERS]; /* NULL where there is none */
} FinerNeighbours;

ChunkKey finer_neighbour_key(ChunkKey key, int face, int quarter);

/* Returns the faces that have a finer neighbour. */
unsigned finer_neighbours_mask(const FinerNeighbours *finer);

typedef struct Joiner {
    LatticeCoder *coder;
    Mesher *mesher; /* its signs and crossings are free between calls */
    Stitcher *stitcher;

    StoredContour uniform[2]; /* of a chunk that is all air, and of one that is all solid */

    /* For each edge of the face in hand, its neighbour's quarter and its place among that one's
     * crossings: [v][u][along v]. */
    uint32_t sources[FACE_POINTS][FACE_POINTS][2];
} Joiner;

/* Returns NULL when out of memory. */
Joiner *joiner_create(Simd simd);
void joiner_destroy(Joiner *joiner);

/* Gives the mesh that the daemon makes for that mask, which the caller owns. A quarter with no
 * neighbour gets no transition cells, as is right where that has no surface. It is LATTICE_DAMAGED
 * if the contours disagree about a point that they share. */
LatticeResult joiner_mesh(Joiner *joiner, const StoredContour *own, const FinerNeighbours *finer,
                          int width, Mesh **mesh);
