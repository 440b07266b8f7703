#include "server/methods/shapes.h"

#include <float.h>
#include <stdlib.h>

/* A key that was given goes into the spec, and any other takes the spec's default. */
static void exchange_key(ShapeSpec *spec, ShapeKey key, void *numbers, bool *is_given)
{
    const size_t bytes = (size_t)shape_key_sizes[key] * sizeof(double);
    if (*is_given)
        memcpy(spec->numbers[key], numbers, bytes);
    else
        memcpy(numbers, spec->numbers[key], bytes);
    spec->given |= (unsigned)*is_given << key;
    *is_given = shape_kind_takes(spec->kind, key);
}

bool read_shape(const World *world, WireShape *given, ShapeOp op, Shape *shape, Error *error)
{
    const Materials *materials = world_materials(world);
    ShapeSpec spec = SHAPE_DEFAULTS;
    spec.kind = shape_kinds[given->kind];
    spec.op = op;
    if (given->has_material && !materials_find(materials, given->material.bytes,
                                               given->material.size, &spec.material, error))
        return false;
    given->material = text_of(materials->by_id[spec.material].name);
    given->has_material = true;

#define EXCHANGE(key, name, size) exchange_key(&spec, key, &given->name, &given->has_##name);
    SHAPE_KEYS(EXCHANGE)
#undef EXCHANGE

    return shape_make(&spec, world_cell_size(world), shape, &(ShapeKey){0}, error);
}

void read_solids(const World *world, const Collection *list, ShapeSet *shape_set, Error *error)
{
    if (list->count == 0)
        return;
    shape_set->shapes = calloc(list->count, sizeof *shape_set->shapes);
    if (!shape_set->shapes) {
        error_no_memory(error);
        return;
    }
    for (size_t i = 0; i < list->count && args_ok(error); i++) {
        WireSolid given;
        Shape *shape = &shape_set->shapes[shape_set->count++];
        if (wire_read_solid_at(list, i, &given, error))
            args_item_nested(list, i, read_shape(world, &given.shape, given.op, shape, error),
                             error);
    }
}

void read_obstacles(const World *world, const Collection *list, ShapeSet *shape_set, Error *error)
{
    read_solids(world, list, shape_set, error);
    for (size_t i = 0; i < shape_set->count && args_ok(error); i++) {
        if (shape_set->shapes[i].op != OP_ADD)
            args_fail(error, "op must be add, since a body collides only with solid shapes");
        else if (shape_set->shapes[i].blend > 0)
            args_fail(error, "blend must be 0 for a shape that a body collides with");
        args_item_nested(list, i, args_ok(error), error);
    }
}

Moment read_moment(const WireMoment *given, Error *error)
{
    if (given->has_min_revision && given->has_at_revision)
        args_fail(error, "give min_revision or at_revision, not both");
    return (Moment){given->has_at_revision ? given->at_revision : given->min_revision,
                    given->has_at_revision};
}

Box read_box(const WireBox *given, double cell_size, Error *error)
{
    if (vec3_largest(vec3_sub(given->min, given->max)) > 0)
        args_fail(error, "min must not be above max on any axis");
    return (Box){vec3_divide(given->min, cell_size), vec3_divide(given->max, cell_size)};
}

LogFilter read_filters(const WireFilters *given, const World *world, char tag[MAX_LABEL_BYTES],
                       Error *error)
{
    const WireBox box = {given->has_min ? given->min : vec3_splat(-INFINITY),
                         given->has_max ? given->max : vec3_splat(INFINITY)};
    if (given->tag.size > 0)
        memcpy(tag, given->tag.bytes, given->tag.size);
    return (LogFilter){.tag = {given->has_tag ? tag : NULL, given->tag.size},
                       .by_box = given->has_min || given->has_max,
                       .box = read_box(&box, world_cell_size(world), error),
                       .time = {given->has_from_time ? given->from_time : -INFINITY,
                                given->has_to_time ? given->to_time : INFINITY}};
}

double cells_of(double metres, double cell_size)
{
    /* Many engines keep positions as floats, so the tolerance grows as their rounding does. */
    const double cells = metres / cell_size;
    const double tolerance = CLAMP(fabs(cells) * FLT_EPSILON, 1e-6, 0.01);
    return fabs(cells - round(cells)) <= tolerance ? round(cells) : cells;
}

WireBox box_in_metres(Extent samples, double cell_size)
{
    const Box box = extent_box(samples);
    return (WireBox){vec3_scale(box.min, cell_size), vec3_scale(box.max, cell_size)};
}
