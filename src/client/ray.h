/* Converts rays and their hits, and the shapes of a query. */
#pragma once

#include "client/replies.gen.h"

WireRay ray_to_wire(const TerrainRay *ray);

/* The list borrows the solids. */
Collection solids_to_wire(const TerrainSolid *solids, size_t count);

/* Sets the result's `inside` and `hit`. */
void copy_first_hit(Reply *reply, const WireFirstHit *wire, TerrainRayResult *result);
