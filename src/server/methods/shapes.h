/* Shapes and boxes as requests give them. */
#pragma once

#include "engine/read.h"
#include "wire/args.h"
#include "wire/pack.h"

enum {
    MAX_OWN_KEYS = 4
};

/* Opens a shape's map, which may also have `own_keys`, the first `required` of them required. */
Args shape_args_open(const Value *map, const char *const *own_keys, int required, Error *error);

/* Reads all but `op`, and leaves the spec's own. */
void args_shape(Args args, const World *world, ShapeSpec *spec, Shape *shape);

/* Starts a map with every key of the shape, and room for `more_pairs`. */
void pack_shape(Buffer *out, const ShapeSpec *spec, const Materials *materials, size_t more_pairs);

#define MOMENT_KEYS "min_revision", "at_revision"

Moment args_moment(Args args);

/* `min` and `max`, in metres; a missing one has no limit. The box is in level-0 cells. */
Box args_box(Args args, double cell_size);

/* `min` and `max`, in metres. */
void put_extent(Buffer *out, Extent samples, double cell_size);
