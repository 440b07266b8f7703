/* A spawn is a place to start: the world's sight, moved to suit one client and the edits so far.
 * Lengths are metres. world.h has the rules for threads. */
#pragma once

#include "engine/field/sight.h"
#include "engine/world.h"

/* Returns the sight that the settings give, with what they leave out found from the field. It may
 * take some milliseconds. `map` is the box around the world's heightmap, or NULL. */
Sight spawn_choose(const World *world, const Box *map);

/* Moves the sight into the air, and within `box` unless that is NULL. If it finds no air there, the
 * position is only within the box. */
Sight spawn_place(World *world, Sight sight, const Box *box, double max_radius);
