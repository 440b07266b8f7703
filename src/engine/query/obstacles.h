/* Obstacles are the level-0 triangles and the request's shapes near one body. They are gathered
 * once, so that the many tests of a move need no more from the cache. Lengths are level-0 cells,
 * in the body's frame and from `origin`. The caller owns them, on one thread at a time. */
#pragma once

#include "engine/query/frame.h"
#include "engine/query/memo.h"
#include "engine/query/shape_set.h"

/* A capsule along +y. */
typedef struct Capsule {
    double radius;
    double half_height; /* of its axis */
} Capsule;

/* A triangle or a shape. Both are convex, so the distance to one is convex along any line. */
typedef struct Obstacle {
    Box bounds;
    const Shape *shape; /* NULL for a triangle */
    Vec3 corners[3];
    Vec3 normal; /* out of the solid, of unit length */
    uint8_t materials[3];
} Obstacle;

/* Zeroed obstacles are empty, and may be gathered many times. */
typedef struct Obstacles {
    Frame frame;
    Vec3 origin; /* in the world */
    Box box;     /* all that touches this is in the list */
    Buffer list; /* of Obstacle */
    bool origin_is_buried;
    int next_chunk; /* while gathering */
} Obstacles;

enum {
    MAX_OBSTACLES = 1 << 17
};

/* Empties the list, for obstacles_gather() to fill. */
void obstacles_begin(Obstacles *obstacles, const Frame *frame, Vec3 origin, Box box);

/* Adds the triangles, and then each shape but `ignored`. Call it again after a yield. */
Outcome obstacles_gather(Obstacles *obstacles, const QueryContext *context, const ShapeSet *shapes,
                         const Shape *ignored);

/* Only the frame and the origin of `obstacles` are used. */
Obstacle obstacle_of_shape(const Obstacles *obstacles, const Shape *shape);

static inline const Obstacle *obstacles_end(const Obstacles *obstacles)
{
    const Obstacle *first = BUFFER_ITEMS(&obstacles->list, Obstacle);
    return first ? first + BUFFER_COUNT(&obstacles->list, Obstacle) : NULL;
}

#define OBSTACLES_EACH(each, obstacles)                                                            \
    for (const Obstacle *(each) = BUFFER_ITEMS(&(obstacles)->list, Obstacle);                      \
         (each) != obstacles_end(obstacles); (each)++)
