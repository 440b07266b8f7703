/* Converts between the public vector and the one that the project computes with. */
#pragma once

#include <terrain/client.h>

#include "core/vec3.h"

static inline Vec3 from_public(TerrainVec3 vector)
{
    return vec3(vector.x, vector.y, vector.z);
}

static inline TerrainVec3 to_public(Vec3 vector)
{
    return (TerrainVec3){vector.x, vector.y, vector.z};
}
