/* Converts rays and their hits, for `ray`, `rays` and `sweep`. */
#pragma once

#include "client/replies.gen.h"

WireRay ray_to_wire(const TerrainRay *ray);

/* Sets the result's `inside` and `hit`. */
void copy_first_hit(Reply *reply, const WireFirstHit *wire, TerrainRayResult *result);
