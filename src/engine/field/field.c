/* Samples the field in stages: the source's columns, its points, then the shapes. Interval bounds
 * rule out the boxes that hold no surface, and the shapes that change nothing in a box. */
#include "engine/field/field.h"

#include <stdlib.h>

#include "engine/field/shape_grid.h"
#include "engine/field/shape_points.h"

void field_free(Field *field)
{
    if (field->source)
        field->source->destroy(field->source);
    free(field->shapes);
    shape_index_free(&field->index);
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

/* Applies the shapes to the bounds in order, and returns the result. It lists the shapes that may
 * change a value, unless `shapes` is NULL. */
static Range bounds_apply_all(const Field *field, Box box, Range values, Buffer *shapes)
{
    /* A near shape narrows the bounds, and so the search for later ones. The list is therefore
     * searched in parts of growing size, each for the shapes that can change values in `limits`. */
    for (size_t next = 0; next < field->shape_count;) {
        const size_t last = MIN(4 * next + 64, field->shape_count - 1);
        const Range limits = {values.min - fabs(values.min) / 16 - 1,
                              values.max + fabs(values.max) / 16 + 1};
        Selection near;
        selection_init(&near, &field->index);
        for (ShapeOp op = 0; op < SHAPE_OP_COUNT; op++) {
            ShapeSearch search = shape_search(&field->index, op, box, reach_of(op, limits));
            search.first = &field->shapes[next];
            search.last = &field->shapes[last];
            selection_add(&near, &search);
        }
        next = last + 1;
        for (const Shape *shape; (shape = selection_take(&near));) {
            if (bounds_apply(shape, box, &values) && shapes)
                buffer_append(shapes, &shape, sizeof(Shape *));
            if (values.min < limits.min || values.max > limits.max) {
                next = (size_t)(shape - field->shapes) + 1;
                break;
            }
        }
    }
    return values;
}

static Fill fill_of(Range values)
{
    return values.min >= 0 ? FILL_AIR : values.max < 0 ? FILL_SOLID : FILL_MIXED;
}

static Fill classify_with_shapes(const Field *field, Box box, Range values)
{
    if (field->shape_count == 0)
        return fill_of(values);
    const Shape *cover = shape_index_last_cover(&field->index, box);
    const Fill fill = !cover ? fill_of(values) : cover->op == OP_ADD ? FILL_SOLID : FILL_AIR;
    if (fill == FILL_MIXED)
        return fill;

    /* Only a later shape of the other sign can spoil that. Whether a blend does depends on values.
     */
    bool meets_blend = false;
    for (ShapeOp op = 0; op < SHAPE_OP_COUNT; op++) {
        if ((op == OP_ADD) == (fill == FILL_SOLID))
            continue;
        ShapeSearch search = shape_search(&field->index, op, box, 0);
        search.first = cover ? cover : search.first;
        for (const Shape *shape; (shape = shape_search_next(&search));) {
            const Range distance = shape_distance_bounds(shape, box);
            const double least = (op == OP_INTERSECT ? -distance.max : distance.min) - 1e-6;
            if (least < 0)
                return FILL_MIXED;
            meets_blend |= least < shape->blend;
        }
    }
    return meets_blend ? fill_of(bounds_apply_all(field, box, values, NULL)) : fill;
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

static bool has_shape_in(const Field *field, const Samples *samples)
{
    const Box box = grid_box(&samples->grid);
    Range values = samples->natural_range;
    for (ShapeOp op = 0; op < SHAPE_OP_COUNT; op++) {
        ShapeSearch search = shape_search(&field->index, op, box, reach_of(op, values));
        for (const Shape *shape; (shape = shape_search_next(&search));) {
            if (bounds_apply(shape, box, &values))
                return true;
        }
    }
    return false;
}

void field_fill(const Field *field, Samples *samples, Coverage coverage)
{
    /* A shape can make a surface anywhere. */
    const bool has_shape = field->shape_count > 0 && has_shape_in(field, samples);
    field->source->fill(field->source, samples, has_shape ? COVER_ALL : coverage);
    samples->shaped = samples->natural;
    if (has_shape)
        shape_grid_values(&field->index, samples, coverage);
    samples->value = samples->shaped;
}

static bool has_shape_with_material(const Field *field)
{
    return field->index.trees[OP_ADD] || field->index.trees[OP_PAINT];
}

void field_materials(const Field *field, const Samples *samples, const Edge *edges,
                     const float *fractions, size_t count, uint8_t *materials)
{
    const EdgePoints points = {edges, fractions, count};
    field->source->materials(field->source, samples, points, materials);
    if (has_shape_with_material(field))
        shape_grid_materials(&field->index, samples, points, materials);
}

void field_gather(const Field *field, Box box, Buffer *shapes)
{
    shapes->size = 0;
    if (field->shape_count > 0)
        bounds_apply_all(field, box, range_loosen(field->source->bounds(field->source, box)),
                         shapes);
}

uint8_t field_material_at(const Field *field, Vec3 point)
{
    const Source *source = field->source;
    const uint8_t material = source->material_at(source, point);
    if (!has_shape_with_material(field))
        return material;
    /* Paint holds the points on its low faces, as on the lattice. The step is too short to take a
     * ray's hit out of the solid. */
    ShapePoint shaped = {.at = point,
                         .value = source->distance_bound(source, point, vec3(0, 1, 0)).value,
                         .painted_at = vec3_add(point, vec3_splat(1e-5)),
                         .material = material};
    shape_points_materials(&field->index, &shaped, 1, 0);
    return shaped.material;
}
