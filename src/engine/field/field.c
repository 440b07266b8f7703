/* Samples the field in stages: the source's columns, its points, then each shape. Interval bounds
 * rule out the boxes that hold no surface, and the shapes that change nothing in a box. */
#include "engine/field/field.h"

#include <stdlib.h>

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

static bool has_shape_in(const Field *field, const Samples *samples)
{
    Range values = samples->natural_range;
    for (size_t i = 0; i < field->shape_count; i++) {
        if (bounds_apply(&field->shapes[i], grid_box(&samples->grid), &values))
            return true;
    }
    return false;
}

void field_fill(const Field *field, Samples *samples, Coverage coverage)
{
    /* A shape can make a surface anywhere. */
    const bool has_shape = coverage == COVER_SURFACE && has_shape_in(field, samples);
    field->source->fill(field->source, samples, has_shape ? COVER_ALL : coverage);
    samples->shaped = samples->natural;

    Range values = samples->natural_range;
    for (size_t i = 0; i < field->shape_count; i++) {
        if (bounds_apply(&field->shapes[i], grid_box(&samples->grid), &values))
            apply_shape(&field->shapes[i], samples);
    }
    samples->value = samples->shaped;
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
            values[i] = samples_along_edge(samples, samples->natural, edge, fractions[first + i]);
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
    field->source->materials(field->source, samples, (EdgePoints){edges, fractions, count},
                             materials);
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
    uint8_t material = source->material_at(source, point);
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
