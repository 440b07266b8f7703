/* Codes a chunk as columns of heights. A column is the line of points at one x and z, and a height
 * is a crossing on it. Ground is mostly smooth, so the columns to the west (-x) and north (-z)
 * predict each height closely. The heights give every sign, which therefore costs almost nothing.
 *
 * On the way, this finds how the surface joins neighbouring columns, which surface.h needs. */
#pragma once

#include "core/contour.h"
#include "core/lattice/normal.h"

enum {
    MAX_HEIGHTS = CHUNK_POINTS * CHUNK_POINTS * CHUNK_CELLS,
    NO_HEIGHT = 0, /* the number of a Height that is all zeros, so a link to none can be followed */
};

typedef enum Side {
    WEST,
    EAST,
    NORTH,
    SOUTH,
    SIDES
} Side;

typedef struct Height {
    int32_t y;             /* in steps above the chunk's bottom */
    int32_t twist;         /* how far it is from the plane of its west, north and north-west */
    uint32_t miss;         /* how far off its prediction was, in steps */
    uint16_t links[SIDES]; /* the height in each neighbouring column that the surface runs to */
    uint8_t x, z;
    bool is_floor; /* solid lies below it */

    uint8_t material; /* surface.c sets these */
    Normal normal;
} Height;

typedef struct Column {
    int first; /* its heights follow each other, from the bottom up */
    int shape; /* twice their number, plus one if its bottom is solid */
} Column;

/* The crossings between two neighbouring columns that lie one above another. The surface runs
 * through them from one height to another, or out of the chunk. */
typedef struct Stack {
    uint16_t below, above;
    uint8_t x, z; /* of the edges */
    bool starts_solid;
} Stack;

typedef struct Columns {
    size_t height_count, stack_counts[2];
    Column at[CHUNK_POINTS][CHUNK_POINTS]; /* [z][x] */
    Height heights[1 + MAX_HEIGHTS + 1];   /* with room to look past the last */
    Stack stacks[2][MAX_HEIGHTS + 1];      /* along x, and along z */

    uint32_t crossed[CHUNK_POINTS][CHUNK_POINTS]; /* [z][x], bit y: an encoder's heights */
    uint32_t numbers[CHUNK_POINTS][CHUNK_POINTS][CHUNK_POINTS]
                    [3]; /* [y][z][x][axis] of a crossing */
} Columns;

/* A decoder gets the contour's signs and edges, unless this returns false for damage. */
bool code_columns(Entropy *entropy, Columns *columns, Contour contour);
