/* The state of a ray within one chunk's mesh. It is part of a Trace, and on_mesh.c advances it. */
#pragma once

#include "engine/cache/cache.h"
#include "engine/query/triangles.h"

/* A ray's part in one chunk, in cells from the chunk's low corner. */
typedef struct ChunkRay {
    float from[3];
    float direction[3];
    float inverse[3]; /* huge where the direction is 0 */
    float length;
} ChunkRay;

/* Each stage reads what the one before it has prefetched. */
typedef enum ChunkStage {
    STAGE_WALK,    /* passes over chunks by their occupancy, until one needs its mesh */
    STAGE_CELLS,   /* takes that mesh from the cache, and lists a few cells with triangles */
    STAGE_ENTRIES, /* finds where their triangles are */
    STAGE_INDICES, /* finds where those triangles' corners are */
    STAGE_CROSS,   /* tests the triangles, and lists the next cells */
} ChunkStage;

enum {
    CELLS_AT_ONCE = 4
};

typedef struct ChunkWalk {
    ChunkStage stage;
    const CacheItem *item; /* held from STAGE_CELLS until the ray leaves the chunk; else NULL */
    uint64_t stamp;        /* of the mesh that the occupancy was of */
    ChunkRay ray;

    /* These are the cells that have yet to be listed. */
    uint32_t layers;
    int y;
    uint32_t rows_left; /* of layer `y` */
    uint32_t rows[CHUNK_CELLS];

    int count;
    Cell cells[CELLS_AT_ONCE];
} ChunkWalk;
