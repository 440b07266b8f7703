/* The case tables: the triangles of a cell, for each way that its corners can be solid. Each
 * mesher and stitcher derives its own copy, so the core has no global state and needs no lock. */
#pragma once

#include <stdint.h>

enum {
    REGULAR_CASES = 256,
    REGULAR_EDGES = 12,
    TRANSITION_CASES = 512,
    TRANSITION_EDGES = 16,
    CASE_MAX_INDICES = 39,
};

/* An edge of a cell, from a corner to the next along an axis. */
typedef struct CellEdge {
    uint8_t at[3];
    uint8_t axis;
} CellEdge;

typedef struct Case {
    uint8_t count;
    uint8_t edges[CASE_MAX_INDICES]; /* three for each triangle, counter-clockwise from the air */
} Case;

/* A regular cell's corner (x, y, z) is bit x + 2z + 4y of its case. */
typedef struct RegularCases {
    CellEdge edges[REGULAR_EDGES];
    Case cases[REGULAR_CASES];
} RegularCases;

/* A transition cell has right-handed axes u, v and w, with w pointing into the coarse chunk. At
 * w = 0 lie 3×3 fine corners; (u, v) is bit u + 3v of the case. At w = 1 lie four coarse corners,
 * which repeat the fine ones at u, v = 0 or 2, and whose edges are two steps long. */
typedef struct TransitionCases {
    CellEdge edges[TRANSITION_EDGES];
    Case cases[TRANSITION_CASES];
} TransitionCases;

void regular_cases_derive(RegularCases *table);
void transition_cases_derive(TransitionCases *table);
