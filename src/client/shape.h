/* Writes and reads shapes and boxes. */
#pragma once

#include "base/buffer.h"
#include "client/reply.h"

/* Starts a map, with room for `more_pairs`. */
void write_shape(Buffer *out, const TerrainShape *shape, size_t more_pairs);
TerrainShape read_shape(Reply *reply, const Value *map);

void put_box(Buffer *out, TerrainBox box); /* two pairs */
TerrainBox read_box(Reply *reply, const Value *map);
