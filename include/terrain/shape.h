/* Solids, for edits and for queries. */
#pragma once

#include "client.h"

typedef enum TerrainShapeKind {
    TERRAIN_SPHERE,   /* center, radius */
    TERRAIN_BOX,      /* center, half_size, rotation */
    TERRAIN_CAPSULE,  /* from, to, radius */
    TERRAIN_CYLINDER, /* from, to, radius */
} TerrainShapeKind;

/* Fields that the kind does not use are ignored. */
typedef struct TerrainShape {
    TerrainShapeKind kind;
    TerrainVec3 center;
    double radius;
    TerrainVec3 half_size;
    double rotation[4]; /* a quaternion: x y z w; all zeros for none */
    TerrainVec3 from, to;
    const char *material; /* NULL for rock */
    double blend;         /* metres over which it melts into its surroundings */
} TerrainShape;

typedef struct TerrainBox {
    TerrainVec3 min, max;
} TerrainBox;

/* "sphere" and so on. */
TERRAIN_API const char *terrain_shape_name(TerrainShapeKind kind);
