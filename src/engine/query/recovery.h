/* Pushes a body out of what it overlaps. Lengths are as in obstacles.h, and the body starts at the
 * origin. Any thread may call these functions. */
#pragma once

#include "engine/query/character.h"

/* Whether the body is buried, or has lost most of its gap. */
bool recovery_is_needed(const Character *character, const Obstacles *obstacles);

/* Returns the box that recovery_find() needs the obstacles of. */
Box recovery_reach(const Character *character);

/* Finds the nearest clear place, no farther than twice the body's height, and never through a wall.
 * Bodies in one spot go different ways if their `salt` differs. Returns false if there is none. */
bool recovery_find(const Character *character, const Obstacles *obstacles, uint32_t salt,
                   Vec3 *position);
