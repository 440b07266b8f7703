/* A line against the triangles of one cell of a primary mesh. Pure functions.
 *
 * Whether the line passes through a triangle is decided exactly (see line.h), so it neither slips
 * between two triangles nor counts in both. Only t is rounded. */
#pragma once

#include "base/mesh.h"
#include "query/walker.h"

enum {
    MAX_CELL_CROSSINGS = 5
};

typedef struct Crossing {
    double t;
    bool entering;
    uint8_t material; /* of the nearest corner */
    Vec3 normal;      /* out of the solid, of any length */
} Crossing;

/* Lists the crossings in the walker's cell that lie after the line's origin, nearest first.
 * Requires a walker of single cells, on a cell of this mesh that has triangles. */
int triangles_cross(const Mesh *mesh, const Walker *cell, const Line *line,
                    Crossing crossings[MAX_CELL_CROSSINGS]);

/* How many times the solid covers the line's origin, which must lie in this mesh: 0 in air. */
int triangles_winding(const Mesh *mesh, const Line *line);
