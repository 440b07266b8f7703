/* A character controller: it walks a capsule among obstacles by collide and slide, with steps. It
 * keeps nothing from one tick to the next. Lengths are as in obstacles.h, and +y is up. Any thread
 * may call these functions. */
#pragma once

#include "engine/query/cast.h"

typedef struct Character {
    Capsule capsule;
    double step;
    double least_up; /* the y of the steepest walkable normal */

    /* It stops this far from what it hits, and slides over what it would near by half as much. That
     * keeps it from catching on the seams between triangles. */
    double gap;
} Character;

Character character_make(Capsule capsule, double step, double max_slope_degrees);

/* What a body rests on. */
typedef struct Footing {
    bool is_found, is_walkable;
    Vec3 normal;
    double height; /* of the point that it touches */
    uint8_t material;
} Footing;

typedef struct Stride {
    Vec3 position;
    Footing footing;
    bool met_ceiling;
    bool flew; /* it touched nothing */
} Stride;

/* Returns the box that character_move() needs the obstacles of. */
Box character_reach(const Character *character, Vec3 motion);

/* Moves from the origin, where the body must be clear of the terrain. It follows the ground best
 * for a level motion no longer than its radius. */
Stride character_move(const Character *character, const Obstacles *obstacles, Vec3 motion);

/* Moves `*position` along a line, and returns whether it stopped short at `hit`. */
bool character_advance(const Character *character, const Obstacles *obstacles, Vec3 *position,
                       Vec3 motion, CastHit *hit);
