/* Moves one body for one tick. The caller owns a Move. Like a trace, it is used on one thread at a
 * time, and can stop between chunks. The result depends on nothing but the body, the shapes and the
 * revision. */
#pragma once

#include "engine/query/character.h"

/* Lengths are metres. */
typedef struct MovingBody {
    Vec3 position, motion;
    Vec3 up; /* of unit length */
    Capsule capsule;
    double step;
    double max_slope; /* in degrees */
    int32_t shape;    /* its own place among the shapes, or -1 */
} MovingBody;

typedef struct MoveResult {
    Vec3 position;   /* in metres */
    Footing footing; /* its normal is in the world's axes */
    bool met_ceiling, is_stuck;
} MoveResult;

typedef enum MovePhase {
    MOVE_START, /* the first leg, which finds whether the body is clear */
    MOVE_RECOVER,
    MOVE_ON,
    MOVE_DONE,
} MovePhase;

/* A move starts zeroed, may be begun many times, and is freed once. */
typedef struct Move {
    MoveResult result; /* valid once the move is done */

    double cell_size;
    const ShapeSet *shapes; /* borrowed; may be NULL */
    int32_t own_shape;
    Character character;
    Frame frame;

    MovePhase phase;
    Vec3 left;      /* of the motion, in cells and in the frame */
    Vec3 leg;       /* the part of that whose obstacles are being gathered */
    bool is_flying; /* the last leg touched nothing, so the next may be long */
    bool is_gathering;
    Obstacles obstacles;
} Move;

void move_begin(Move *move, const MovingBody *body, const ShapeSet *shapes, double cell_size);
void move_free(Move *move);
Outcome move_run(Move *move, const QueryContext *context);
