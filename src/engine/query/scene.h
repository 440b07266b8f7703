/* The true surface at any point of a small region: the field, then the edits, then a request's
 * shapes. In a cell with an edited corner, the ground is the one between that cell's samples.
 * A scene borrows everything, and belongs to one thread. Lengths are level-0 cells. */
#pragma once

#include "engine/query/intervals.h"
#include "engine/query/memo.h"

typedef struct Scene {
    Ground ground;
    ShapeList field_shapes; /* those of the field's that matter here */
    ShapeList request_shapes;

    /* The cell that was last looked at. */
    bool has_cell, cell_is_edited;
    int32_t cell[3];
    double corners[8]; /* bit 0 is x, 1 is y and 2 is z */
} Scene;

/* Sets up a scene with no solids for a box of 64 cells a side at most, paging its bricks into the
 * reader's set. The caller clears that set when done. `shapes` is scratch memory. */
Outcome scene_open(Scene *scene, const QueryContext *context, Box box, Buffer *shapes);

/* For a Marcher. */
DistanceBound scene_distance_bound(const void *scene, Vec3 point, Vec3 direction);

typedef struct PointSample {
    bool solid;
    uint8_t material; /* of the nearest solid, where it is air */
    const Shape
        *shape; /* the request's shape whose surface is the nearest, if it is one of those */
} PointSample;

PointSample scene_sample(Scene *scene, Vec3 point);
