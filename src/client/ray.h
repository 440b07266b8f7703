/* Writes and reads `ray` and `rays`. */
#pragma once

#include "base/buffer.h"
#include "client/reply.h"

void put_ray(Buffer *out, const TerrainRay *ray); /* three pairs */

Decoder decode_ray;
