#include "server/methods/shapes.h"

enum {
    MAX_NAME = 256
};

Args shape_args_open(const Value *map, const char *const *own_keys, int required, Error *error)
{
    const char *keys[1 + MAX_OWN_KEYS + 1 + SHAPE_KEY_COUNT + 1] = {"kind"};
    size_t count = 1;
    while (*own_keys)
        keys[count++] = *own_keys++;
    keys[count++] = "material";
    memcpy(keys + count, shape_key_names, sizeof shape_key_names);
    return args_open(map, keys, 1 + required, error);
}

void args_shape(Args args, const World *world, ShapeSpec *spec, Shape *shape)
{
    Text name;
    if (args_text(args, "kind", MAX_NAME, &name))
        spec->kind = shape_kind_find(name.bytes, name.size, args.error);
    if (args_text(args, "material", MAX_NAME, &name))
        materials_find(world_materials(world), name.bytes, name.size, &spec->material, args.error);
    for (ShapeKey key = 0; key < SHAPE_KEY_COUNT; key++) {
        if (args_numbers(args, shape_key_names[key], spec->numbers[key],
                         (size_t)shape_key_sizes[key]))
            spec->given |= 1U << key;
    }
    if (args_ok(args))
        shape_make(spec, world_cell_size(world), shape, &(ShapeKey){0}, args.error);
}

void pack_shape(Buffer *out, const ShapeSpec *spec, const Materials *materials, size_t more_pairs)
{
    size_t pairs = 2 + more_pairs;
    for (ShapeKey key = 0; key < SHAPE_KEY_COUNT; key++)
        pairs += shape_kind_takes(spec->kind, key);
    pack_map(out, pairs);
    put_string(out, "kind", spec->kind->name);
    for (ShapeKey key = 0; key < SHAPE_KEY_COUNT; key++) {
        if (!shape_kind_takes(spec->kind, key))
            continue;
        pack_string(out, shape_key_names[key]);
        if (shape_key_sizes[key] == 1)
            pack_double(out, spec->numbers[key][0]);
        else
            pack_doubles(out, spec->numbers[key], (size_t)shape_key_sizes[key]);
    }
    put_string(out, "material", materials->by_id[spec->material].name);
}

Box args_box(Args args, double cell_size)
{
    Box box = {vec3_splat(-INFINITY), vec3_splat(INFINITY)};
    args_numbers(args, "min", box.min.at, 3);
    args_numbers(args, "max", box.max.at, 3);
    if (vec3_largest(vec3_sub(box.min, box.max)) > 0)
        args_fail(args, "min must not be above max on any axis");
    return (Box){vec3_divide(box.min, cell_size), vec3_divide(box.max, cell_size)};
}

void put_extent(Buffer *out, Extent samples, double cell_size)
{
    put_vec3(out, "min", vec3_scale(extent_box(samples).min, cell_size));
    put_vec3(out, "max", vec3_scale(extent_box(samples).max, cell_size));
}

Moment args_moment(Args args)
{
    int64_t revision = 0;
    bool at_least = args_integer(args, "min_revision", 0, INT64_MAX, &revision);
    bool exactly = args_integer(args, "at_revision", 0, INT64_MAX, &revision);
    if (at_least && exactly)
        args_fail(args, "give min_revision or at_revision, not both");
    return (Moment){(uint64_t)revision, exactly};
}
