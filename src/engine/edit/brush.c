#include "engine/edit/brush.h"

#include "engine/ground/brick.h"

static const Extent neighbours = {{-1, -1, -1}, {1, 1, 1}};

double brush_reach(const Brush *brush)
{
    if (brush->op == BRUSH_PAINT)
        return 0;
    /* A crossed edge's ends lie within one cell of the surface, and its normal reads one more. */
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

/* Returns 1 inside the shape, falling smoothly to 0 across its blend. */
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
    /* A stored distance may lie next to one of the field's, which can be far larger. Clamping the
     * differences in both directions keeps those from swamping the mean, and leaves a uniform slope
     * unchanged. */
    double sum = 0;
    EXTENT_EACH (at, neighbours)
        sum += CLAMP(neighbour_at(value, stride, at) - *value, -BAND_CELLS, BAND_CELLS);
    double change = sum / 27 * brush->strength * weight_at(brush, distance);
    return fabs(change) < 0.5 / STEPS_PER_CELL ? *value : *value + change;
}

static double flattened(const Brush *brush, double value, double distance, double above)
{
    if (brush->shape.blend >= 1)
        return distance < 0 ? above : value + (above - value) * weight_at(brush, distance);
    /* A blend under one cell is too sharp for a ramp, so dig above the height and fill below it. */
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
