#include "engine/edit/brush.h"

#include "engine/ground/brick.h"

double brush_reach(const Brush *brush)
{
    switch (brush->op) {
    case BRUSH_PAINT:
        return 1; /* the ends of an edge whose crossing is inside */
    case BRUSH_SMOOTH:
        return brush->shape.blend;
    case BRUSH_RESTORE:
        return BAND_CELLS;
    default:
        return brush->shape.blend + BAND_CELLS;
    }
}

static Extent paste_extent(const Paste *paste)
{
    Extent extent = extent_at(paste->at);
    for (int axis = 0; axis < 3; axis++)
        extent.max[axis] += paste->size[paste->turns % 2 ? 2 - axis : axis] - 1;
    return extent;
}

Extent brush_extent(const Brush *brush)
{
    const Extent touched = brush->op == BRUSH_PASTE
                               ? paste_extent(&brush->paste)
                               : extent_around(box_grow(brush->shape.bounds, brush_reach(brush)));
    return extent_meet(touched, extent_grow((Extent){0}, WORLD_CELLS, WORLD_CELLS));
}

bool brush_meets_brick(const Brush *brush, const int32_t place[3])
{
    const Extent points = extent_meet(brick_points(place), brush_extent(brush));
    return !extent_is_empty(points) &&
           (brush->op == BRUSH_PASTE ||
            shape_distance_bounds(&brush->shape, extent_box(points)).min < brush_reach(brush));
}

double brush_depth_read(const Brush *brush)
{
    const double blend = brush->shape.blend;
    switch (brush->op) {
    case BRUSH_ADD:
    case BRUSH_SUBTRACT:
        return blend > 0 ? blend + BAND_CELLS : 0;
    case BRUSH_FLATTEN:
        return blend >= 1 ? blend + BAND_CELLS : 0;
    case BRUSH_SMOOTH:
        return 2 * BAND_CELLS; /* the band, and its diagonal neighbours */
    case BRUSH_ERODE:
    case BRUSH_GROW:
        return brush->depth + BAND_CELLS + 0.5;
    default:
        return 0;
    }
}

double brush_weight(const Brush *brush, double distance)
{
    double t = distance < 0 ? 0 : distance < brush->shape.blend ? distance / brush->shape.blend : 1;
    return 1 - t * t * (3 - 2 * t);
}

static double flattened(const Brush *brush, double value, double distance, double above)
{
    if (brush->shape.blend >= 1)
        return distance < 0 ? above : value + (above - value) * brush_weight(brush, distance);
    /* A blend under one cell is too sharp for a ramp, so dig above the height and fill below it. */
    return MIN(MAX(value, -MAX(distance, -above)), MAX(distance, above));
}

double brush_combine(const Brush *brush, double value, double distance, int32_t y)
{
    if (brush->op == BRUSH_ADD)
        return smooth_min(value, distance, brush->shape.blend);
    if (brush->op == BRUSH_SUBTRACT)
        return -smooth_min(-value, distance, brush->shape.blend);
    return flattened(brush, value, distance, y - brush->height);
}

void paste_source(const Paste *paste, const int32_t at[3], int32_t source[3])
{
    const int32_t x = at[0] - paste->at[0];
    const int32_t z = at[2] - paste->at[2];
    const int32_t last_x = paste->size[0] - 1;
    const int32_t last_z = paste->size[2] - 1;
    const int32_t by_turns[4][2] = {
        {x, z}, {last_x - z, x}, {last_x - x, last_z - z}, {z, last_z - x}};
    source[0] = by_turns[paste->turns][0];
    source[1] = at[1] - paste->at[1];
    source[2] = by_turns[paste->turns][1];
}
