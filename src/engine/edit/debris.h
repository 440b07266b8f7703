/* Describes a loose piece for a game: where it was, what it was made of, and a mesh to draw as
 * debris. It is a step of draft_make(), on that thread. */
#pragma once

#include "engine/edit/draft.h"

enum {
    MAX_PIECES = 16384
};

/* Once an edit's meshes take this much, its further pieces come without them. */
#define MAX_DEBRIS_BYTES (16 * MIB)

typedef struct Point {
    int32_t at[3];
} Point;

typedef struct Piece {
    const Point *points;
    size_t count;
    uint64_t samples[MATERIAL_COUNT]; /* how many there are of each material */
} Piece;

/* Adds the piece to the draft's `pieces` and `debris`. It must still be solid. */
bool draft_report_piece(Draft *draft, const Piece *piece);
