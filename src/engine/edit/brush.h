/* Brushes, and what each does to the value of one level-0 sample. These functions keep no state, so
 * any thread may call them. */
#pragma once

#include "base/extent.h"
#include "base/material.h"
#include "engine/field/shape.h"
#include "wire/value.h"

enum {
    MAX_BRUSH_BLEND = 4, /* cells */
    MAX_BRUSH_DEPTH = 2,
};

/* A mesh reads only samples this near its surface: the ends of crossed edges, and their neighbours
 * for the normals. So brushes keep no distances beyond it. */
#define BAND_CELLS 2.0

typedef struct MaterialSet {
    uint64_t bits[MATERIAL_COUNT / 64];
} MaterialSet;

static inline bool material_set_has(const MaterialSet *set, int id)
{
    return set->bits[id / 64] >> id % 64 & 1;
}

static inline void material_set_add(MaterialSet *set, int id)
{
    set->bits[id / 64] |= (uint64_t)1 << id % 64;
}

typedef struct Paste {
    Bytes data;      /* a prefab; borrowed */
    int32_t size[3]; /* from prefab_inspect() */
    int32_t at[3];   /* its low corner, once it is turned; within twice the world's extent */
    int turns;       /* 0 to 3, counter-clockwise as seen from above */
    bool has_air;    /* its air replaces solid */
} Paste;

/* A brush's lengths are in level-0 cells. */
typedef struct Brush {
    BrushOp op;
    Shape shape; /* its own `op` is not used, and a paste has none */
    double strength;
    double height;
    double depth;
    bool grows_own_material; /* and not the nearest solid's */
    MaterialSet spared;      /* solid that it leaves as it is */
    Paste paste;
} Brush;

/* A brush writes only samples that are closer to its shape than this distance. */
double brush_reach(const Brush *brush);

/* Returns the bounds of the samples that a brush may write. They are empty outside the world. */
Extent brush_extent(const Brush *brush);

/* Whether a brush can write in the level-0 brick at this place. */
bool brush_meets_brick(const Brush *brush, const int32_t place[3]);

/* How far from the surface a brush needs true distances. It is 0 if it needs only signs there. */
double brush_depth_read(const Brush *brush);

/* Returns 1 inside the shape, falling smoothly to 0 across its blend. */
double brush_weight(const Brush *brush, double distance);

/* Returns a sample's value after `add`, `subtract` or `flatten`. `distance` is from the sample to
 * the shape. */
double brush_combine(const Brush *brush, double value, double distance, int32_t y);

/* Returns the point of a paste's prefab that lands on a lattice point. */
void paste_source(const Paste *paste, const int32_t at[3], int32_t source[3]);
