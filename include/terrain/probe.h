/* Heights, samples and sweeps. The blocking forms return NULL on failure. */
#pragma once

#include "ray.h"

typedef struct TerrainColumn {
    double x, z;
} TerrainColumn;

typedef struct TerrainHeightQuery {
    const TerrainColumn *columns;
    size_t count;
    bool has_below; /* without it, the highest ground of all */
    double below;
    TerrainMoment moment;
} TerrainHeightQuery;

typedef struct TerrainHeight {
    bool found;
    double y;
} TerrainHeight;

typedef struct TerrainHeights {
    uint64_t revision;
    size_t count;
    const TerrainHeight *items; /* in the columns' order */
} TerrainHeights;

/* The highest ground at or under `below`, on the triangles of level 0. */
TERRAIN_API TerrainHeights *terrain_height(TerrainClient *client, const TerrainHeightQuery *query,
                                           TerrainError *error);
TERRAIN_API TerrainRequest terrain_send_height(TerrainClient *client,
                                               const TerrainHeightQuery *query);

typedef struct TerrainSampleQuery {
    const TerrainVec3 *points;
    size_t count;
    TerrainMoment moment;
} TerrainSampleQuery;

typedef struct TerrainSample {
    bool solid;
    const char *material; /* NULL in air */
} TerrainSample;

typedef struct TerrainSamples {
    uint64_t revision;
    size_t count;
    const TerrainSample *items; /* in the points' order */
} TerrainSamples;

TERRAIN_API TerrainSamples *terrain_sample(TerrainClient *client, const TerrainSampleQuery *query,
                                           TerrainError *error);
TERRAIN_API TerrainRequest terrain_send_sample(TerrainClient *client,
                                               const TerrainSampleQuery *query);

/* A sphere or an upright capsule that moves in a straight line. */
typedef struct TerrainSweep {
    TerrainRay path; /* of its centre */
    double radius;
    double half_height; /* from the centre to the middle of either cap; 0 for a sphere */
    TerrainMoment moment;
} TerrainSweep;

/* Sets `inside` and `hit`. The hit's `t` is how far it can go, and `position` is what it touches.
 */
TERRAIN_API TerrainRayResult *terrain_sweep(TerrainClient *client, const TerrainSweep *sweep,
                                            TerrainError *error);
TERRAIN_API TerrainRequest terrain_send_sweep(TerrainClient *client, const TerrainSweep *sweep);

/* A sweep along any axis, and against shapes too. A hit on one has its place as `shape`. */
typedef struct TerrainFullSweep {
    TerrainSweep sweep;
    TerrainVec3 up;             /* the capsule's axis; default +y, which zeros also give */
    const TerrainSolid *shapes; /* they only add, and have no blend */
    size_t shape_count;
} TerrainFullSweep;

/* The send form ends in TERRAIN_EVENT_SWEEP. */
TERRAIN_API TerrainRayResult *
terrain_full_sweep(TerrainClient *client, const TerrainFullSweep *sweep, TerrainError *error);
TERRAIN_API TerrainRequest terrain_send_full_sweep(TerrainClient *client,
                                                   const TerrainFullSweep *sweep);
