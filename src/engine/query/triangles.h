/* A line against the triangles of one cell of a primary mesh. Pure functions.
 *
 * Whether the line passes through a triangle is decided exactly (see line.h), so it neither slips
 * between two triangles nor counts in both. Only t is rounded. */
#pragma once

#include "core/mesh.h"
#include "engine/query/walker.h"

enum {
    MAX_CELL_CROSSINGS = 5
};

typedef struct Crossing {
    double t;
    bool entering;
    uint8_t material; /* of the nearest corner */
    Vec3 normal;      /* out of the solid, of any length */
} Crossing;

typedef struct CellCrossings {
    int count;
    Crossing crossings[MAX_CELL_CROSSINGS]; /* nearest first */
    double t_exit;                          /* from the cell */
} CellCrossings;

/* A line as seen from a chunk's low corner. It borrows what it points to. */
typedef struct Course {
    const Mesh *mesh;
    const Line *line;
    const Walker *chunk;
    Vec3 entry; /* into the chunk, in position units */
} Course;

static inline Course course_through(const Mesh *mesh, const Walker *chunk, const Line *line)
{
    Vec3 corner = vec3_scale(vec3(chunk->cell[0], chunk->cell[1], chunk->cell[2]), CHUNK_CELLS);
    Vec3 entry = vec3_step(vec3_sub(line->origin, corner), line->direction, chunk->t_enter);
    return (Course){mesh, line, chunk, vec3_scale(entry, CELL_UNITS)};
}

/* One that has triangles. */
typedef struct Cell {
    int at[3];             /* in its chunk */
    const uint32_t *entry; /* in the index */
} Cell;

/* Lists the crossings that lie after the line's origin.
 * False if there are none. */
bool triangles_cross(const Course *course, const Cell *cell, CellCrossings *found);

/* How many times the solid covers the line's origin, which must lie in this mesh: 0 in air. */
int triangles_winding(const Mesh *mesh, const Line *line);
