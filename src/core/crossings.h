/* What a mesh is made from. A sign says whether a lattice point is solid. A crossing is the place
 * where the surface cuts an edge whose ends have different signs; each becomes a vertex. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "core/key.h"

enum {
    CHUNK_POINTS = CHUNK_CELLS + 1,
    FACE_POINTS = 2 * CHUNK_CELLS + 1, /* points along a face, at the next finer level */
    CROSSING_BATCH = 8,                /* vector code handles this many crossings at once */
    MAX_VERTICES = 3 * CHUNK_CELLS * CHUNK_POINTS * CHUNK_POINTS, /* of a primary mesh */

    /* In an Edge, the first point of a chunk or face has this coordinate on every axis, so that a
     * caller can use edges to index an array that has a margin. */
    EDGE_ORIGIN = 1,
};

/* The signs of a chunk. Bit x of at[y][z] is set if that point is solid; higher bits are zero. */
typedef struct SignRows {
    uint64_t at[CHUNK_POINTS][CHUNK_POINTS];
} SignRows;

/* The signs of one row of a face. A set bit is solid. */
typedef struct FaceRow {
    uint64_t first; /* bit u is point u, up to 63 */
    uint64_t last;  /* 0 or 1, for point 64 */
} FaceRow;

/* The signs that the next finer level has on one face of a chunk, as a row for each v. */
typedef struct FaceSigns {
    FaceRow rows[FACE_POINTS];
} FaceSigns;

/* A face's axes u and v are chosen so that u, v and the way into the chunk are right-handed. */
static inline int face_u_axis(int face)
{
    return (face / 2 + 1 + face % 2) % 3;
}

static inline int face_v_axis(int face)
{
    return (face / 2 + 2 - face % 2) % 3;
}

/* A lattice edge, from a point to the next along an axis. */
typedef struct Edge {
    uint8_t at[3];
    uint8_t axis;
} Edge;

/* A list of crossings. The core lists the edges, and its caller fills in the other arrays, which
 * have room for whole batches. */
typedef struct Crossings {
    Edge *edges;
    uint16_t *steps; /* how far along the edge, from 1 to EDGE_STEPS - 1 */
    int8_t *normals; /* two for each crossing: see normal_encode() */
    uint8_t *materials;
    size_t count;
} Crossings;

/* Allocates the arrays, with room for MAX_VERTICES + CROSSING_BATCH crossings. Returns false when
 * out of memory. Call crossings_free() in either case. */
bool crossings_init(Crossings *crossings);
void crossings_free(Crossings *crossings);
