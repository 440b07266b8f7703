/* Derives the case tables.
 *
 * On each face of a cell, each run of solid corners is cut off by a segment of its own. That
 * depends on the face alone, so the two cells that share it agree. The segments join into loops
 * around the cell, and each loop is filled with triangles. */
#include "core/cases.h"

#include <assert.h>
#include <stdbool.h>
#include <string.h>

#include "core/vec3.h"

enum {
    MAX_EDGES = TRANSITION_EDGES,
    MAX_FACES = 9,
    MAX_SIDES = 5,
    NO_EDGE = -1,
};

typedef struct Corner {
    uint8_t at[3];
} Corner;

typedef struct Face {
    int sides;
    Corner corners[MAX_SIDES]; /* counter-clockwise from outside the cell */
} Face;

/* A side of a face runs from one corner to the next, each named by its bit in a case. */
typedef struct Side {
    int from, to, edge;
} Side;

typedef struct Cell {
    const Face *faces;
    int face_count;
    int (*corner_bit)(Corner corner);
    CellEdge *edges;
    int edge_count;
    Vec3 middles[MAX_EDGES];
    unsigned faces_of[MAX_EDGES]; /* a bit for each face that the edge borders */
    Side sides[MAX_FACES][MAX_SIDES];
} Cell;

/* The table for triangulating a loop at least cost, by dynamic programming. The part of the loop
 * from i to j costs cost[i][j], and uses the triangle (i, apex[i][j], j). */
typedef struct Triangulation {
    int size;
    uint8_t loop[MAX_EDGES];
    double cost[MAX_EDGES][MAX_EDGES];
    int apex[MAX_EDGES][MAX_EDGES];
} Triangulation;

// clang-format off
static const Face cube_faces[] = {
    {4, {{{0, 0, 0}}, {{0, 0, 1}}, {{0, 1, 1}}, {{0, 1, 0}}}},
    {4, {{{1, 0, 0}}, {{1, 1, 0}}, {{1, 1, 1}}, {{1, 0, 1}}}},
    {4, {{{0, 0, 0}}, {{1, 0, 0}}, {{1, 0, 1}}, {{0, 0, 1}}}},
    {4, {{{0, 1, 0}}, {{0, 1, 1}}, {{1, 1, 1}}, {{1, 1, 0}}}},
    {4, {{{0, 0, 0}}, {{0, 1, 0}}, {{1, 1, 0}}, {{1, 0, 0}}}},
    {4, {{{0, 0, 1}}, {{1, 0, 1}}, {{1, 1, 1}}, {{0, 1, 1}}}},
};

/* A transition cell's faces are four fine quarters, the coarse back, and four sides. */
static const Face transition_faces[] = {
    {4, {{{0, 0, 0}}, {{0, 1, 0}}, {{1, 1, 0}}, {{1, 0, 0}}}},
    {4, {{{1, 0, 0}}, {{1, 1, 0}}, {{2, 1, 0}}, {{2, 0, 0}}}},
    {4, {{{0, 1, 0}}, {{0, 2, 0}}, {{1, 2, 0}}, {{1, 1, 0}}}},
    {4, {{{1, 1, 0}}, {{1, 2, 0}}, {{2, 2, 0}}, {{2, 1, 0}}}},
    {4, {{{0, 0, 1}}, {{2, 0, 1}}, {{2, 2, 1}}, {{0, 2, 1}}}},
    {5, {{{0, 0, 0}}, {{1, 0, 0}}, {{2, 0, 0}}, {{2, 0, 1}}, {{0, 0, 1}}}},
    {5, {{{2, 0, 0}}, {{2, 1, 0}}, {{2, 2, 0}}, {{2, 2, 1}}, {{2, 0, 1}}}},
    {5, {{{2, 2, 0}}, {{1, 2, 0}}, {{0, 2, 0}}, {{0, 2, 1}}, {{2, 2, 1}}}},
    {5, {{{0, 2, 0}}, {{0, 1, 0}}, {{0, 0, 0}}, {{0, 0, 1}}, {{0, 2, 1}}}},
};
// clang-format on

static int cube_bit(Corner corner)
{
    return corner.at[0] + 2 * corner.at[2] + 4 * corner.at[1];
}

static int transition_bit(Corner corner)
{
    return corner.at[0] + 3 * corner.at[1];
}

/* Returns the number of the edge between two corners of a face. Edges are numbered in order of
 * first use. */
static int edge_between(Cell *cell, int face, Corner a, Corner b)
{
    if (cell->corner_bit(a) == cell->corner_bit(b))
        return NO_EDGE;

    CellEdge edge = {0};
    Vec3 middle;
    for (int axis = 0; axis < 3; axis++) {
        edge.at[axis] = MIN(a.at[axis], b.at[axis]);
        edge.axis = a.at[axis] != b.at[axis] ? (uint8_t)axis : edge.axis;
        middle.at[axis] = (a.at[axis] + b.at[axis]) / 2.0;
    }
    int number = 0;
    while (number < cell->edge_count && memcmp(&cell->edges[number], &edge, sizeof edge) != 0)
        number++;
    cell->edge_count = MAX(cell->edge_count, number + 1);
    cell->edges[number] = edge;
    cell->middles[number] = middle;
    cell->faces_of[number] |= 1U << face;
    return number;
}

static void find_sides(Cell *cell)
{
    for (int face = 0; face < cell->face_count; face++) {
        const Face *corners = &cell->faces[face];
        for (int side = 0; side < corners->sides; side++) {
            Corner a = corners->corners[side];
            Corner b = corners->corners[(side + 1) % corners->sides];
            cell->sides[face][side] =
                (Side){cell->corner_bit(a), cell->corner_bit(b), edge_between(cell, face, a, b)};
        }
    }
}

/* Walks twice around a face, and links each edge where the walk enters solid to the edge where it
 * next leaves. */
static void join_crossings(const Cell *cell, int face, unsigned solid, int next[MAX_EDGES])
{
    const Side *first = cell->sides[face], *end = first + cell->faces[face].sides;
    int entered = NO_EDGE;
    for (int lap = 0; lap < 2; lap++) {
        for (const Side *side = first; side < end; side++) {
            bool from = solid >> side->from & 1, to = solid >> side->to & 1;
            if (!from && to)
                entered = side->edge;
            else if (from && !to && entered != NO_EDGE)
                next[entered] = side->edge;
        }
    }
}

/* Short diagonals are preferred. A diagonal that lies in a face is avoided, because it could
 * overlap the neighbouring cell's triangles. */
static double diagonal_cost(const Cell *cell, int a, int b)
{
    double length = vec3_length(vec3_sub(cell->middles[a], cell->middles[b]));
    return length + (cell->faces_of[a] & cell->faces_of[b] ? 1000 : 0);
}

static void triangulate_loop(const Cell *cell, Triangulation *table)
{
    for (int span = 2; span < table->size; span++) {
        for (int i = 0, j = span; j < table->size; i++, j++) {
            double best = INFINITY;
            for (int apex = i + 1; apex < j; apex++) {
                double cost = table->cost[i][apex] + table->cost[apex][j];
                if (cost < best - 1e-9) {
                    best = cost;
                    table->apex[i][j] = apex;
                }
            }
            table->cost[i][j] = best + diagonal_cost(cell, table->loop[i], table->loop[j]);
        }
    }
}

static void emit_triangles(const Triangulation *table, int first, int last, Case *out)
{
    if (last - first < 2)
        return;
    int apex = table->apex[first][last];
    assert(out->count + 3 <= CASE_MAX_INDICES);
    out->edges[out->count++] = table->loop[first];
    out->edges[out->count++] = table->loop[apex];
    out->edges[out->count++] = table->loop[last];
    emit_triangles(table, first, apex, out);
    emit_triangles(table, apex, last, out);
}

static void derive_case(const Cell *cell, unsigned solid, Case *out)
{
    int next[MAX_EDGES];
    memset(next, NO_EDGE, sizeof next);
    for (int face = 0; face < cell->face_count; face++)
        join_crossings(cell, face, solid, next);

    for (int start = 0; start < MAX_EDGES; start++) {
        if (next[start] == NO_EDGE)
            continue;
        Triangulation table = {0};
        for (int edge = start; next[edge] != NO_EDGE;) {
            int following = next[edge];
            table.loop[table.size++] = (uint8_t)edge;
            next[edge] = NO_EDGE;
            edge = following;
        }
        triangulate_loop(cell, &table);
        emit_triangles(&table, 0, table.size - 1, out);
    }
}

void regular_cases_derive(RegularCases *table)
{
    memset(table, 0, sizeof *table);
    Cell cube = {.faces = cube_faces,
                 .face_count = COUNT_OF(cube_faces),
                 .corner_bit = cube_bit,
                 .edges = table->edges};
    find_sides(&cube);
    for (unsigned solid = 0; solid < REGULAR_CASES; solid++)
        derive_case(&cube, solid, &table->cases[solid]);
}

void transition_cases_derive(TransitionCases *table)
{
    memset(table, 0, sizeof *table);
    Cell transition = {.faces = transition_faces,
                       .face_count = COUNT_OF(transition_faces),
                       .corner_bit = transition_bit,
                       .edges = table->edges};
    find_sides(&transition);
    for (unsigned solid = 0; solid < TRANSITION_CASES; solid++)
        derive_case(&transition, solid, &table->cases[solid]);
}
