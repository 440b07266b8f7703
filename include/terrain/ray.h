/* Rays against the terrain, and against shapes that come with the query. */
#pragma once

#include "shape.h"

typedef struct TerrainRay {
    TerrainVec3 origin;
    TerrainVec3 direction; /* of any length */
    double t_max;          /* metres */
} TerrainRay;

typedef enum TerrainRayMode {
    TERRAIN_RAY_FIRST, /* sets `inside` and `hit` */
    TERRAIN_RAY_ANY,   /* sets `blocked` */
    TERRAIN_RAY_SPANS, /* sets `spans` */
} TerrainRayMode;

typedef enum TerrainSurface {
    TERRAIN_MESH,  /* the triangles that clients draw */
    TERRAIN_FIELD, /* the true surface, which they approximate */
} TerrainSurface;

typedef enum TerrainSolidOp {
    TERRAIN_SOLID_ADD,
    TERRAIN_SOLID_SUBTRACT,
    TERRAIN_SOLID_INTERSECT,
} TerrainSolidOp;

/* A shape that exists for one query, such as a hitbox. */
typedef struct TerrainSolid {
    TerrainSolidOp op;
    TerrainShape shape;
} TerrainSolid;

typedef struct TerrainRayOptions {
    TerrainRayMode mode;
    double t_min;
    int lod; /* the level whose triangles the ray meets */
    TerrainMoment moment;
    TerrainSurface surface;
    const TerrainSolid *shapes; /* they apply in order, after the terrain */
    size_t shape_count;
} TerrainRayOptions;

typedef struct TerrainHit {
    double t;
    TerrainVec3 position;
    TerrainVec3 normal; /* out of the solid */
    const char *material;
    bool entering;
    int shape; /* its place in the options' shapes, or −1 for the terrain */
} TerrainHit;

/* A part of a ray that is in solid. */
typedef struct TerrainSpan {
    double t_in, t_out;
} TerrainSpan;

typedef struct TerrainRayResult {
    uint64_t revision;
    bool inside;           /* in solid at t_min */
    const TerrainHit *hit; /* the first crossing, in or out; NULL if there is none */
    bool blocked;
    size_t span_count;
    const TerrainSpan *spans;
    const TerrainError *error; /* in a batch, set if this ray alone failed */
} TerrainRayResult;

typedef struct TerrainRayBatch {
    uint64_t revision;
    size_t count;
    const TerrainRayResult *results; /* in the rays' order */
} TerrainRayBatch;

/* `options` may be NULL. The blocking forms return NULL on failure. */
TERRAIN_API TerrainRayResult *terrain_ray(TerrainClient *client, const TerrainRay *ray,
                                          const TerrainRayOptions *options, TerrainError *error);
TERRAIN_API TerrainRequest terrain_send_ray(TerrainClient *client, const TerrainRay *ray,
                                            const TerrainRayOptions *options);

TERRAIN_API TerrainRayBatch *terrain_rays(TerrainClient *client, const TerrainRay *rays,
                                          size_t count, const TerrainRayOptions *options,
                                          TerrainError *error);
TERRAIN_API TerrainRequest terrain_send_rays(TerrainClient *client, const TerrainRay *rays,
                                             size_t count, const TerrainRayOptions *options);
