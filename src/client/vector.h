/* Converts between the public vectors and keys, and those that the project computes with. */
#pragma once

#include <terrain/chunk.h>

#include "core/key.h"

static inline Vec3 from_public(TerrainVec3 vector)
{
    return vec3(vector.x, vector.y, vector.z);
}

static inline TerrainVec3 to_public(Vec3 vector)
{
    return (TerrainVec3){vector.x, vector.y, vector.z};
}

static inline ChunkKey key_from_public(TerrainChunkKey key)
{
    return (ChunkKey){key.lod, {key.x, key.y, key.z}};
}

/* A direction of zeros stands for the default. */
static inline bool is_given(TerrainVec3 direction)
{
    return direction.x != 0 || direction.y != 0 || direction.z != 0;
}
