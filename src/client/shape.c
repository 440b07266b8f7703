#include "client/shape.h"

#include "base/text.h"
#include "client/vector.h"
#include "wire/pack.h"

static const char *const kinds[] = {"sphere", "box", "capsule", "cylinder", NULL};

const char *terrain_shape_name(TerrainShapeKind kind)
{
    return (unsigned)kind <= TERRAIN_CYLINDER ? kinds[kind] : "";
}

void write_shape(Buffer *out, const TerrainShape *shape, size_t more_pairs)
{
    const double *rotation = shape->rotation;
    bool is_box = shape->kind == TERRAIN_BOX;
    bool has_axis = shape->kind == TERRAIN_CAPSULE || shape->kind == TERRAIN_CYLINDER;
    bool rotated = is_box && (rotation[0] || rotation[1] || rotation[2] || rotation[3]);
    pack_map(out, 4 + has_axis + rotated + (shape->material != NULL) + more_pairs);
    put_string(out, "kind", terrain_shape_name(shape->kind));
    put_double(out, "blend", shape->blend);
    put_vec3(out, has_axis ? "from" : "center",
             from_public(has_axis ? shape->from : shape->center));
    if (has_axis)
        put_vec3(out, "to", from_public(shape->to));
    if (is_box)
        put_vec3(out, "half_size", from_public(shape->half_size));
    else
        put_double(out, "radius", shape->radius);
    if (rotated) {
        pack_string(out, "rotation");
        pack_doubles(out, rotation, 4);
    }
    if (shape->material)
        put_string(out, "material", shape->material);
}

static TerrainVec3 vector_or_zero(const Value *map, const char *key)
{
    Vec3 vector = {0};
    value_numbers(value_get(map, key), vector.at, 3);
    return to_public(vector);
}

TerrainShape read_shape(Reply *reply, const Value *map)
{
    TerrainShape shape = {
        .kind = (TerrainShapeKind)read_choice(reply, value_get(map, "kind"), kinds),
        .center = vector_or_zero(map, "center"),
        .half_size = vector_or_zero(map, "half_size"),
        .from = vector_or_zero(map, "from"),
        .to = vector_or_zero(map, "to"),
        .material = read_string(reply, value_get(map, "material")),
    };
    value_number(value_get(map, "radius"), &shape.radius);
    value_number(value_get(map, "blend"), &shape.blend);
    value_numbers(value_get(map, "rotation"), shape.rotation, 4);
    return shape;
}

void put_box(Buffer *out, TerrainBox box)
{
    put_vec3(out, "min", from_public(box.min));
    put_vec3(out, "max", from_public(box.max));
}

TerrainBox read_box(Reply *reply, const Value *map)
{
    return (TerrainBox){read_vector(reply, value_get(map, "min")),
                        read_vector(reply, value_get(map, "max"))};
}
