/* Level ground, and the empty world: ground too far down to meet. */
#include <stdlib.h>

#include "base/material.h"
#include "field/source.h"

typedef struct Plane {
    Source source;
    float height;
} Plane;

static Range plane_bounds(const Source *source, Box box)
{
    double height = (double)source->base + ((const Plane *)source)->height;
    return range_above(box, (Range){height, height});
}

static Range plane_survey(const Source *source, Samples *samples)
{
    for (int i = 0; i < samples->grid.size[0] * samples->grid.size[2]; i++) {
        samples->height[i] = ((const Plane *)source)->height;
        samples->cover[i] = (Cover){MATERIAL_GRASS, MATERIAL_DIRT};
    }
    return plane_bounds(source, grid_box(&samples->grid));
}

static void plane_destroy(Source *source)
{
    free(source);
}

Source *plane_create(double height)
{
    Plane *plane = malloc(sizeof *plane);
    if (!plane)
        return NULL;
    plane->source = (Source){
        .base = (int32_t)floor(height),
        .bounds = plane_bounds,
        .survey = plane_survey,
        .destroy = plane_destroy,
    };
    plane->height = (float)(height - floor(height));
    return &plane->source;
}

Source *empty_create(void)
{
    return plane_create(-32.0 * WORLD_CELLS);
}
