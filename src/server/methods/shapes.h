/* Converts the shapes, boxes, filters and moments of requests to the engine's types. A reader sets
 * the error if it refuses what it is given. Any thread. */
#pragma once

#include "engine/log.h"
#include "engine/query/shape_set.h"
#include "server/methods/arguments.gen.h"

/* Also spells out in `given` every default that its kind has. */
bool read_shape(const World *world, WireShape *given, ShapeOp op, Shape *shape, Error *error);

/* Reads a list of Solid. The caller frees the set, even after a failure. */
void read_solids(const World *world, const Collection *list, ShapeSet *shape_set, Error *error);

/* Like read_solids(), for the shapes that a body collides with. */
void read_obstacles(const World *world, const Collection *list, ShapeSet *shape_set, Error *error);

Moment read_moment(const WireMoment *given, Error *error);

/* The result is in level-0 cells. */
Box read_box(const WireBox *given, double cell_size, Error *error);

/* The filter borrows `tag`, into which it copies the given one. */
LogFilter read_filters(const WireFilters *given, const World *world, char tag[MAX_LABEL_BYTES],
                       Error *error);

/* Returns a length in cells. One that is whole but for rounding, as 0.3 m is in cells of 0.1 m,
 * comes out whole. */
double cells_of(double metres, double cell_size);

WireBox box_in_metres(Extent samples, double cell_size);
