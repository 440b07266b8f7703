/* Samples the field in stages: the source's columns, its caves, then each shape. Interval bounds
 * rule out the boxes that hold no surface, and the shapes that change nothing in a box. */
#include "engine/field/field.h"

#include <stdlib.h>

#include "base/material.h"

#define TOP_METRES 1.0
#define SOIL_METRES 4.0

void field_free(Field *field)
{
    if (field->source)
        field->source->destroy(field->source);
    free(field->shapes);
    *field = (Field){0};
}

/* Values are rounded to floats and bounds are not, so bounds need a margin. */
static Range range_loosen(Range range)
{
    return (Range){range.min - fabs(range.min) * 1e-6 - 1e-6,
                   range.max + fabs(range.max) * 1e-6 + 1e-6};
}

/* Updates the bounds for a shape. Returns false if the shape provably changes no value in the
 * box. */
static bool bounds_apply(const Shape *shape, Box box, Range *values)
{
    Range distance = shape_distance_bounds(shape, box);
    double least = distance.min - shape->blend;
    if ((shape->op == OP_ADD && least >= values->max) ||
        (shape->op == OP_SUBTRACT && least >= -values->min) ||
        (shape->op == OP_INTERSECT && distance.max + shape->blend <= values->min))
        return false;
    if (shape->op == OP_SUBTRACT)
        distance = (Range){distance.max, distance.min};
    *values = range_loosen((Range){shape_combine(shape, values->min, distance.min),
                                   shape_combine(shape, values->max, distance.max)});
    return true;
}

static Fill classify_with_shapes(const Field *field, Box box, Range values)
{
    for (size_t i = 0; i < field->shape_count; i++)
        bounds_apply(&field->shapes[i], box, &values);
    return values.min >= 0 ? FILL_AIR : values.max < 0 ? FILL_SOLID : FILL_MIXED;
}

Fill field_classify(const Field *field, Box box)
{
    Range values = field->source->bounds(field->source, box);
    return classify_with_shapes(field, box, range_loosen(values));
}

Fill field_sample_columns(const Field *field, Grid grid, Samples *samples)
{
    samples_lay_out(samples, grid);
    samples->natural_range = range_loosen(field->source->sample_columns(field->source, samples));
    return classify_with_shapes(field, grid_box(&grid), samples->natural_range);
}

static void fill_from_heights(const Source *source, Samples *samples)
{
    const Grid *grid = &samples->grid;
    int columns = grid->size[0] * grid->size[2];
    for (int y = 0; y < grid->size[1]; y++) {
        float level = (float)(grid_coordinate(grid, 1, y) - source->base);
        float *restrict layer = samples->ground + samples_index(samples, 0, y, 0);
        for (int i = 0; i < columns; i++)
            layer[i] = level - samples->height[i];
    }
}

static void apply_to_row(const Shape *shape, Vec3 point, double step, float *values, int count)
{
    /* A distance falls no faster than the point moves, so most points need no test. */
    double at_least = -INFINITY;
    double sign = shape->op == OP_ADD ? 1 : -1;
    for (int i = 0; i < count; i++) {
        if (shape->op == OP_INTERSECT || at_least < sign * values[i]) {
            double distance = shape_lattice_distance(shape, point);
            values[i] = (float)shape_combine(shape, values[i], distance);
            at_least = distance - shape->blend - 1e-3;
        }
        point.x += step;
        at_least -= step;
    }
}

static void apply_shape(const Shape *shape, Samples *samples)
{
    const Grid *grid = &samples->grid;
    samples_fork(samples, &samples->shaped, STAGE_SHAPED);
    for (int y = 0; y < grid->size[1]; y++) {
        for (int z = 0; z < grid->size[2]; z++) {
            apply_to_row(shape, grid_point(grid, 0, y, z), 1 << grid->lod,
                         samples->shaped + samples_index(samples, 0, y, z), grid->size[0]);
        }
    }
}

void field_fill(const Field *field, Samples *samples)
{
    if (field->source->carve)
        field->source->carve(field->source, samples);
    else
        fill_from_heights(field->source, samples);
    samples->shaped = samples->natural;

    Range values = samples->natural_range;
    for (size_t i = 0; i < field->shape_count; i++) {
        if (bounds_apply(&field->shapes[i], grid_box(&samples->grid), &values))
            apply_shape(&field->shapes[i], samples);
    }
    samples->value = samples->shaped;
}

static inline float along_edge(const Samples *samples, const float *values, Edge edge, float t)
{
    const float *start = values + samples_index(samples, edge.at[0], edge.at[1], edge.at[2]);
    return start[0] + (start[samples->stride[edge.axis]] - start[0]) * t;
}

static void strata_materials(const Field *field, const Samples *samples, const Edge *edges,
                             const float *fractions, size_t count, uint8_t *restrict materials)
{
    const float top = (float)(-TOP_METRES / field->cell_size);
    const float soil = (float)(-SOIL_METRES / field->cell_size);
    const int32_t column_step[3] = {1, 0, samples->stride[2]};
    for (size_t i = 0; i < count; i++) {
        Edge edge = edges[i];
        float ground = along_edge(samples, samples->ground, edge, fractions[i]);
        int32_t nearer_end = (fractions[i] > 0.5F) * column_step[edge.axis];
        Cover cover = samples->cover[edge.at[0] + edge.at[2] * column_step[2] + nearer_end];
        /* A shift picks the material, since a branch here would be hard to predict. */
        uint32_t strata = cover.top | (uint32_t)cover.soil << 8 | MATERIAL_ROCK << 16;
        materials[i] = (uint8_t)(strata >> 8 * ((ground < top) + (ground < soil)));
    }
}

static void shape_materials(const Field *field, const Samples *samples, const Edge *edges,
                            const float *fractions, size_t count, uint8_t *materials)
{
    enum {
        BATCH = 256
    };
    const Grid *grid = &samples->grid;
    for (size_t first = 0; first < count; first += BATCH) {
        size_t size = MIN(count - first, BATCH);
        Vec3 points[BATCH];
        double values[BATCH];
        for (size_t i = 0; i < size; i++) {
            Edge edge = edges[first + i];
            points[i] = grid_point(grid, edge.at[0], edge.at[1], edge.at[2]);
            points[i].at[edge.axis] += (double)fractions[first + i] * (1 << grid->lod);
            values[i] = along_edge(samples, samples->natural, edge, fractions[first + i]);
        }
        Range range = samples->natural_range;
        for (const Shape *shape = field->shapes; shape < field->shapes + field->shape_count;
             shape++) {
            if (!bounds_apply(shape, grid_box(grid), &range))
                continue;
            for (size_t i = 0; i < size; i++) {
                double distance = shape_lattice_distance(shape, points[i]);
                if (shape_gives_material(shape, values[i], distance))
                    materials[first + i] = shape->material;
                values[i] = shape_combine(shape, values[i], distance);
            }
        }
    }
}

void field_materials(const Field *field, const Samples *samples, const Edge *edges,
                     const float *fractions, size_t count, uint8_t *materials)
{
    strata_materials(field, samples, edges, fractions, count, materials);
    if (field->shape_count > 0)
        shape_materials(field, samples, edges, fractions, count, materials);
}

void field_gather(const Field *field, Box box, Buffer *shapes)
{
    shapes->size = 0;
    if (field->shape_count == 0)
        return;
    Range values = range_loosen(field->source->bounds(field->source, box));
    for (const Shape *shape = field->shapes; shape < field->shapes + field->shape_count; shape++) {
        if (bounds_apply(shape, box, &values))
            buffer_append(shapes, &shape, sizeof(Shape *));
    }
}

uint8_t field_material_at(const Field *field, Vec3 point)
{
    const Source *source = field->source;
    Stratum stratum = source->stratum(source, point);
    double depth = -stratum.ground * field->cell_size;
    uint8_t material = depth <= TOP_METRES    ? stratum.cover.top
                       : depth <= SOIL_METRES ? stratum.cover.soil
                                              : MATERIAL_ROCK;
    double value =
        field->shape_count > 0 ? source->distance_bound(source, point, vec3(0, 1, 0)).value : 0;
    for (size_t i = 0; i < field->shape_count; i++) {
        const Shape *shape = &field->shapes[i];
        double distance = shape_distance(shape, point);
        material = shape_gives_material(shape, value, distance) ? shape->material : material;
        value = shape_combine(shape, value, distance);
    }
    return material;
}
