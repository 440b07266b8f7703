/* The `plane` source, which is level ground, and the `empty` source, which is a plane too far down
 * to meet. */
#include <stdlib.h>

#include "base/material.h"
#include "engine/field/form.h"
#include "engine/field/strata.h"

typedef struct Plane {
    Source source;
    int32_t base;
    float height; /* above the base */
    Shape half_space;
} Plane;

static const Cover turf = {MATERIAL_GRASS, MATERIAL_DIRT};

static double half_space_distance(const Shape *shape, Vec3 offset)
{
    (void)shape;
    return offset.y;
}

static Span half_space_span(const Shape *shape, const Ray *ray)
{
    double depth = shape->center.y - ray->origin.y;
    double rise = ray->direction.y;
    if (rise == 0)
        return depth > 0 ? FULL_SPAN : NO_SPAN;
    Span span = FULL_SPAN;
    *(rise < 0 ? &span.in : &span.out) = (Boundary){depth / rise, vec3(0, 1, 0), rise < 0};
    return span;
}

CONVEX_FORM(half_space_form, half_space_span);

static const ShapeKind half_space_kind = {
    .name = "plane", .distance = half_space_distance, .form = &half_space_form};

static uint8_t plane_material_at(const Source *source, Vec3 point)
{
    return strata_material(source, shape_distance(source->as_shape, point), turf);
}

static DistanceBound plane_distance_bound(const Source *source, Vec3 point, Vec3 direction)
{
    return bound_of(shape_distance(source->as_shape, point), fabs(direction.y), INFINITY);
}

static Range plane_bounds(const Source *source, Box box)
{
    const Plane *plane = (const Plane *)source;
    double height = (double)plane->base + plane->height;
    return range_above(box, (Range){height, height});
}

static Range plane_sample_columns(const Source *source, Samples *samples)
{
    const Plane *plane = (const Plane *)source;
    Columns *columns = columns_of(samples);
    columns->base = plane->base;
    for (int i = 0; i < samples->grid.size[0] * samples->grid.size[2]; i++) {
        columns->height[i] = plane->height;
        columns->cover[i] = turf;
    }
    return plane_bounds(source, grid_box(&samples->grid));
}

static void plane_destroy(Source *source)
{
    free(source);
}

Source *plane_create(double height, double cell_size)
{
    Plane *plane = malloc(sizeof *plane);
    if (!plane)
        return NULL;
    plane->source = (Source){
        .cell_size = cell_size,
        .scratch_bytes = sizeof(Columns),
        .bounds = plane_bounds,
        .sample_columns = plane_sample_columns,
        .fill = strata_fill,
        .materials = strata_materials,
        .destroy = plane_destroy,
        .distance_bound = plane_distance_bound,
        .material_at = plane_material_at,
        .as_shape = &plane->half_space,
    };
    plane->half_space =
        (Shape){.kind = &half_space_kind,
                .center.y = height,
                .bounds = {vec3_splat(-INFINITY), vec3(INFINITY, height, INFINITY)}};
    plane->base = (int32_t)floor(height);
    plane->height = (float)(height - floor(height));
    return &plane->source;
}

Source *empty_create(double cell_size)
{
    return plane_create(-32.0 * WORLD_CELLS, cell_size);
}
