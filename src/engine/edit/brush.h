/* Brushes, and what each does to one level-0 sample. These functions keep no state, so any thread
 * may call them. */
#pragma once

#include "base/extent.h"
#include "engine/field/shape.h"
#include "wire/protocol.gen.h"

enum {
    MAX_BRUSH_BLEND = 4, /* cells */
};

/* A brush's lengths are in level-0 cells. */
typedef struct Brush {
    BrushOp op;
    Shape shape; /* the shape's own `op` is not used */
    double strength;
    double height;
} Brush;

/* A brush writes only samples that are closer to its shape than this distance. */
double brush_reach(const Brush *brush);

/* Returns the bounds of the samples that a brush may write. They are empty outside the world. */
Extent brush_extent(const Brush *brush);

/* Returns a sample's new value. `value` points into a grid with these strides and a spare sample on
 * every side. `distance` is from the sample to the shape, and must be less than brush_reach(). */
float brush_value(const Brush *brush, const float *value, const int32_t stride[3], double distance,
                  int32_t y);

/* Finds the offset of the lowest value among a sample and its 26 neighbours. */
void deepest_neighbour(const float *value, const int32_t stride[3], int offset[3]);
