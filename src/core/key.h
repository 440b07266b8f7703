/* The lattice's constants, and the keys that name its chunks. A key is a plain value. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "core/vec3.h"

enum {
    MAX_LOD = 12,
    WORLD_CELLS = 1 << 24, /* level-0 cells from the origin to each wall */
    CHUNK_SHIFT = 5,
    CHUNK_CELLS = 1 << CHUNK_SHIFT,
    CELL_UNITS = 1024, /* position units in a cell */
    CHUNK_UNITS = CHUNK_CELLS * CELL_UNITS,
    EDGE_STEPS = 512, /* a crossing lies 1 to 511 steps along its edge */
    FACE_COUNT = 6,   /* face = axis·2 + side */
    ALL_FACES = (1 << FACE_COUNT) - 1,
};

typedef struct ChunkKey {
    int32_t lod;
    int32_t at[3];
} ChunkKey;

/* Chunk coordinates of a level run from -limit to limit - 1. */
static inline int32_t key_limit(int lod)
{
    return WORLD_CELLS >> (CHUNK_SHIFT + lod);
}

static inline ChunkKey key_neighbour(ChunkKey key, int face)
{
    key.at[face / 2] += face % 2 ? 1 : -1;
    return key;
}

static inline ChunkKey key_child(ChunkKey key, int octant)
{
    key.lod--;
    for (int axis = 0; axis < 3; axis++)
        key.at[axis] = key.at[axis] * 2 + (octant >> axis & 1);
    return key;
}

/* Returns a chunk's bounds in level-0 cells. */
static inline Box key_box(ChunkKey key)
{
    double size = CHUNK_CELLS << key.lod;
    Vec3 low = vec3_scale(vec3(key.at[0], key.at[1], key.at[2]), size);
    return (Box){low, vec3_add(low, vec3_splat(size))};
}
