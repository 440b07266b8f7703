/* A sight is a camera that shows a field well. Lengths are level-0 cells. These functions keep no
 * state, so any thread may call them. */
#pragma once

#include "engine/field/field.h"

typedef struct Sight {
    Vec3 position;
    Vec3 look;     /* of unit length */
    double radius; /* for a view */
    Vec3 ground;   /* a point of the ground that it shows */
    bool is_planet;
    Vec3 center; /* of the planet */
} Sight;

/* Takes a few thousand of the field's points and bounds, whatever its size. `map` is the box around
 * its heightmap, or NULL. The position may be in solid, if the ground hides much from a probe. */
Sight sight_find(const Field *field, const Box *map);

static inline Vec3 sight_up(const Sight *sight, Vec3 point)
{
    const Vec3 outward = vec3_sub(point, sight->center);
    return sight->is_planet && vec3_length(outward) > 0 ? vec3_normalize(outward) : vec3(0, 1, 0);
}
