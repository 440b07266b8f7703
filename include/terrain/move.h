/* Walking: one call moves every body for one tick. */
#pragma once

#include "ray.h"

/* A capsule along `up`. */
typedef struct TerrainBody {
    TerrainVec3 position; /* of its centre */
    double radius;
    double half_height; /* from the centre to the middle of either cap; 0 for a sphere */
    TerrainVec3 motion; /* where it wants to go this tick, gravity included */
    TerrainVec3 up;     /* default +y, which zeros also give */

    bool has_step, has_max_slope, has_shape;
    double step;      /* the highest ledge that it walks up; default 0.4 */
    double max_slope; /* in degrees; default 50 */
    uint32_t shape;   /* its own place in `shapes`, which it ignores */
} TerrainBody;

typedef struct TerrainMove {
    const TerrainBody *bodies;
    size_t count;
    const TerrainSolid *shapes; /* doors and other players. They only add, and have no blend */
    size_t shape_count;
    TerrainMoment moment;
} TerrainMove;

typedef struct TerrainMoved {
    TerrainVec3 position;
    bool grounded; /* it stands on a slope that it can walk */
    bool ceiling;  /* it was stopped from above */
    bool stuck;    /* it is buried, with no near way out, and has not moved */

    const char *material; /* of the ground under it, even a steep one; NULL if it touches none */
    TerrainVec3 normal;   /* of that ground */
} TerrainMoved;

typedef struct TerrainMoves {
    uint64_t revision;
    size_t count;
    const TerrainMoved *results; /* in the bodies' order */
} TerrainMoves;

/* NULL on failure. The send form ends in TERRAIN_EVENT_MOVES. */
TERRAIN_API TerrainMoves *terrain_move(TerrainClient *client, const TerrainMove *move,
                                       TerrainError *error);
TERRAIN_API TerrainRequest terrain_send_move(TerrainClient *client, const TerrainMove *move);
