/* A scene evaluates the true surface at any point of a small region: the field, then the edits,
 * then a request's shapes. In a cell with an edited corner, the ground is interpolated trilinearly
 * between that cell's samples. A scene borrows everything, and belongs to one thread. Lengths are
 * level-0 cells. */
#pragma once

#include "engine/query/intervals.h"
#include "engine/query/memo.h"

typedef struct Scene {
    Ground ground;
    ShapeList field_shapes; /* the field's shapes that affect this region */
    ShapeList request_shapes;

    /* These cache the cell that was last evaluated. */
    bool has_cell, cell_is_edited;
    int32_t cell[3];
    double corners[8]; /* bit 0 is x, 1 is y and 2 is z */
} Scene;

/* Sets up a scene with no request shapes, for a box of at most 64 cells a side. It pages the box's
 * bricks into the reader's set, which the caller clears when done. `shapes` is scratch memory. */
Outcome scene_open(Scene *scene, const QueryContext *context, Box box, Buffer *shapes);

/* This is the `distance_bound` of a Marcher whose `scene` is a Scene. */
DistanceBound scene_distance_bound(const void *scene, Vec3 point, Vec3 direction);

typedef struct PointSample {
    bool solid;
    uint8_t material;   /* in air, the material of the nearest solid */
    const Shape *shape; /* the request's shape that has the nearest surface, or NULL */
} PointSample;

PointSample scene_sample(Scene *scene, Vec3 point);
