#include "engine/edit/brush.h"

#include "engine/ground/brick.h"

static const Extent neighbours = {{-1, -1, -1}, {1, 1, 1}};

double brush_reach(const Brush *brush)
{
    if (brush->op == BRUSH_PAINT)
        return 0;
    /* A crossing's ends are within a cell of it, and its normal reads one more. */
    return brush->shape.blend + (brush->op == BRUSH_SMOOTH ? 0 : 2);
}

Extent brush_extent(const Brush *brush)
{
    Extent touched = extent_around(box_grow(brush->shape.bounds, brush_reach(brush)));
    return extent_meet(touched, extent_grow((Extent){0}, WORLD_CELLS, WORLD_CELLS));
}

static float neighbour_at(const float *value, const int32_t stride[3], const int32_t offset[3])
{
    return value[offset[0] * stride[0] + offset[1] * stride[1] + offset[2] * stride[2]];
}

void deepest_neighbour(const float *value, const int32_t stride[3], int offset[3])
{
    float deepest = INFINITY;
    EXTENT_EACH (at, neighbours) {
        if (neighbour_at(value, stride, at) < deepest) {
            deepest = neighbour_at(value, stride, at);
            for (int axis = 0; axis < 3; axis++)
                offset[axis] = at[axis];
        }
    }
}

static bool borders_a_crossing(const float *value, const int32_t stride[3])
{
    for (int axis = 0; axis < 3; axis++) {
        if ((value[stride[axis]] < 0) != (*value < 0) || (value[-stride[axis]] < 0) != (*value < 0))
            return true;
    }
    return false;
}

/* 1 inside the shape, falling to 0 across its blend. */
static double weight_at(const Brush *brush, double distance)
{
    double t = distance < 0 ? 0 : distance < brush->shape.blend ? distance / brush->shape.blend : 1;
    return 1 - t * t * (3 - 2 * t);
}

static double smoothed(const Brush *brush, const float *value, const int32_t stride[3],
                       double distance)
{
    if (fabsf(*value) > BAND_CELLS * 1.001F)
        return *value;
    /* Beside stored distances lie the field's own, which may be far larger. Limiting both ways
     * keeps those from swamping the mean, and leaves even slopes as they are. */
    double sum = 0;
    EXTENT_EACH (at, neighbours)
        sum += CLAMP(neighbour_at(value, stride, at) - *value, -BAND_CELLS, BAND_CELLS);
    double change = sum / 27 * brush->strength * weight_at(brush, distance);
    return fabs(change) < 0.5 / STEPS_A_CELL ? *value : *value + change;
}

static double flattened(const Brush *brush, double value, double distance, double above)
{
    if (brush->shape.blend >= 1)
        return distance < 0 ? above : value + (above - value) * weight_at(brush, distance);
    /* Too sharp for a ramp: dig the part above the height, and fill the part below. */
    return MIN(MAX(value, -MAX(distance, -above)), MAX(distance, above));
}

float brush_value(const Brush *brush, const float *value, const int32_t stride[3], double distance,
                  int32_t y)
{
    double blend = brush->shape.blend;
    /* The outer cell is written only for the normals, and must not move a vertex beyond it. */
    if (distance >= blend + 1 && borders_a_crossing(value, stride))
        return *value;
    switch (brush->op) {
    case BRUSH_ADD:
        return (float)smooth_min(*value, distance, blend);
    case BRUSH_SUBTRACT:
        return (float)-smooth_min(-*value, distance, blend);
    case BRUSH_SMOOTH:
        return (float)smoothed(brush, value, stride, distance);
    case BRUSH_FLATTEN:
        return (float)flattened(brush, *value, distance, y - brush->height);
    default:
        return *value;
    }
}
