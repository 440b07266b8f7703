#include "mesh.h"

enum {
    BLOCKS_ALONG = 4,
    BLOCK_COUNT = BLOCKS_ALONG * BLOCKS_ALONG * BLOCKS_ALONG,
    BLOCK_UNITS = 32768 / BLOCKS_ALONG,
};

/* The block that holds a triangle's centroid. */
static int block_of(const TerrainChunk *chunk, uint32_t triangle)
{
    int block = 0;
    for (int axis = 0; axis < 3; axis++) {
        int sum = 0;
        for (int corner = 0; corner < 3; corner++)
            sum += chunk->positions[3 * chunk->indices[3 * triangle + corner] + axis];
        const int place = sum / (3 * BLOCK_UNITS);
        block = block * BLOCKS_ALONG + (place < BLOCKS_ALONG ? place : BLOCKS_ALONG - 1);
    }
    return block;
}

Variant faces_from_chunk(const TerrainChunk *chunk)
{
    size_t triangles[BLOCK_COUNT] = {0}, used = 0;
    for (uint32_t triangle = 0; triangle < chunk->triangle_count; triangle++)
        used += triangles[block_of(chunk, triangle)]++ == 0;

    const Variant blocks = variant_array(TYPE(ARRAY), used);
    Vector3 *next[BLOCK_COUNT];
    for (size_t block = 0, index = 0; block < BLOCK_COUNT; block++) {
        if (triangles[block] == 0)
            continue;
        Variant *faces = array_at(&blocks, index++);
        *faces = variant_array(TYPE(PACKED_VECTOR3_ARRAY), 3 * triangles[block]);
        next[block] = godot.packed_vector3_array_operator_index(variant_value(faces), 0);
    }

    for (uint32_t triangle = 0; triangle < chunk->triangle_count; triangle++) {
        const int block = block_of(chunk, triangle);
        for (int corner = 0; corner < 3; corner++)
            *next[block]++ = local_position(chunk, clockwise_vertex(chunk, triangle, corner));
    }
    return blocks;
}
