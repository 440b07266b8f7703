/* What each brush does to one level-0 sample. Pure functions. */
#pragma once

#include "base/extent.h"
#include "engine/field/shape.h"

typedef enum BrushOp {
    BRUSH_ADD,
    BRUSH_SUBTRACT,
    BRUSH_PAINT,
    BRUSH_SMOOTH,
    BRUSH_FLATTEN,
} BrushOp;

enum {
    MAX_BRUSH_BLEND = 4, /* cells */
};

/* In level-0 cells. */
typedef struct Brush {
    BrushOp op;
    Shape shape; /* its own `op` is not used */
    double strength;
    double height;
} Brush;

/* It writes no sample this far from its shape, or farther. */
double brush_reach(const Brush *brush);

/* Holds the samples that it may write. Empty for a brush outside the world. */
Extent brush_extent(const Brush *brush);

/* A sample's new value. `value` points into a grid with these strides and a sample to spare on
 * every side. `distance` is to the shape, and less than the reach. */
float brush_value(const Brush *brush, const float *value, const int32_t stride[3], double distance,
                  int32_t y);

/* The offset of the neighbour that lies deepest in solid, among all 26. */
void deepest_neighbour(const float *value, const int32_t stride[3], int offset[3]);
