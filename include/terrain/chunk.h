/* Chunks: 32×32×32 cells of terrain as an indexed mesh. */
#pragma once

#include "client.h"

/* Mask bits: the neighbour across that face is one level finer. */
enum {
    TERRAIN_FACE_NEG_X = 1,
    TERRAIN_FACE_POS_X = 2,
    TERRAIN_FACE_NEG_Y = 4,
    TERRAIN_FACE_POS_Y = 8,
    TERRAIN_FACE_NEG_Z = 16,
    TERRAIN_FACE_POS_Z = 32,
};

typedef struct TerrainChunkKey {
    int32_t lod, x, y, z;
} TerrainChunkKey;

typedef enum TerrainFormat {
    TERRAIN_PACKED,  /* decoded into the chunk's arrays; see terrain_set_lattice() */
    TERRAIN_MESHOPT, /* the others come as bytes, for your engine: see proto/README.md */
    TERRAIN_GLB,
    TERRAIN_AGK,
} TerrainFormat;

typedef struct TerrainBytes {
    const uint8_t *data;
    size_t size;
} TerrainBytes;

typedef struct TerrainChunkQuery {
    TerrainChunkKey key;
    unsigned mask;
    const char *etag; /* of a copy that you hold; if it still matches, no mesh is sent */
    TerrainMoment moment;
    TerrainFormat format;
} TerrainChunkQuery;

typedef struct TerrainChunk {
    TerrainChunkKey key;
    unsigned mask;
    uint64_t revision;
    const char *etag;
    bool unchanged; /* the etag matched, and the arrays are NULL */

    /* A view gave you this very mesh before, and later removed it. So a copy that you still have,
     * such as one on the GPU, can be used again. Only a view in the lattice format can tell. */
    bool is_returning;

    uint32_t vertex_count;
    uint32_t triangle_count;
    const uint16_t *positions; /* 3 a vertex, in `unit`s from `corner`: 0 to 32768 */
    const int8_t *normals;     /* 2 a vertex; see terrain_chunk_normal() */
    const uint8_t *materials;  /* an id a vertex */
    const uint32_t *indices;   /* 3 a triangle, counter-clockwise from the air; all in range */

    TerrainBytes data;       /* in place of the arrays; for meshopt, the vertex data */
    TerrainBytes index_data; /* meshopt only */

    TerrainVec3 corner; /* the low one */
    double unit;        /* metres */
} TerrainChunk;

/* NULL on failure. */
TERRAIN_API TerrainChunk *terrain_chunk(TerrainClient *client, const TerrainChunkQuery *query,
                                        TerrainError *error);
TERRAIN_API TerrainRequest terrain_send_chunk(TerrainClient *client,
                                              const TerrainChunkQuery *query);

/* A vertex's place in the world, and its unit normal. They require the arrays. */
TERRAIN_API TerrainVec3 terrain_chunk_position(const TerrainChunk *chunk, uint32_t vertex);
TERRAIN_API TerrainVec3 terrain_chunk_normal(const TerrainChunk *chunk, uint32_t vertex);
