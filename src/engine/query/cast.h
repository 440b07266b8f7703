/* Tests a capsule against obstacles, at rest or moving along a line. Lengths are as in obstacles.h.
 * These functions keep no state, so any thread may call them. */
#pragma once

#include "engine/query/obstacles.h"

/* Where an obstacle is nearest to a capsule's axis. */
typedef struct Touch {
    double distance; /* negative if the axis is inside a shape */
    Vec3 point;
    Vec3 normal; /* from `point` toward the axis, of unit length */
} Touch;

Touch obstacle_touch(const Obstacles *obstacles, const Obstacle *obstacle, Vec3 center,
                     double half_height);

/* A triangle has the material of its nearest corner. */
uint8_t obstacle_material(const Obstacle *obstacle, Vec3 point);

/* A quick test that may wrongly say true. The capsule moves from `from` by `motion`. */
bool obstacle_may_touch(const Obstacle *obstacle, Capsule capsule, Vec3 from, Vec3 motion);

typedef struct CastHit {
    double fraction; /* of the motion */
    Touch touch;
    const Obstacle *obstacle;
} CastHit;

/* Finds when the capsule comes to within `slack` of touching one obstacle, if that is no later than
 * `hit->fraction`, and then fills `hit`. One that it already overlaps is hit only by going deeper.
 */
bool obstacle_cast(const Obstacles *obstacles, const Obstacle *obstacle, Capsule capsule, Vec3 from,
                   Vec3 motion, double slack, CastHit *hit);

/* Finds the first of all the obstacles that the capsule hits. */
bool obstacles_cast(const Obstacles *obstacles, Capsule capsule, Vec3 from, Vec3 motion,
                    double slack, CastHit *hit);
