#include "client/shape.h"

#include "client/vector.h"

_Static_assert((int)TERRAIN_CYLINDER == (int)KIND_CYLINDER, "the kinds keep their order");

const char *terrain_shape_name(TerrainShapeKind kind)
{
    return (unsigned)kind < KIND_COUNT ? kind_names[kind] : "";
}

WireShape shape_to_wire(const TerrainShape *shape)
{
    const unsigned keys = (unsigned)shape->kind < KIND_COUNT ? kind_keys[shape->kind] : 0;
    const double *rotation = shape->rotation;
    WireShape wire = {.kind = (Kind)shape->kind,
                      .material = text_or_none(shape->material),
                      .has_material = shape->material != NULL};

#define COPY(key, name, size)                                                                      \
    memcpy(&wire.name, &shape->name, (size) * sizeof(double));                                     \
    wire.has_##name = keys >> (key)&1;
    SHAPE_KEYS(COPY)
#undef COPY

    wire.has_blend = true;
    wire.has_rotation &= rotation[0] || rotation[1] || rotation[2] || rotation[3];
    return wire;
}

TerrainShape shape_to_public(Reply *reply, const WireShape *wire)
{
    TerrainShape shape = {.kind = (TerrainShapeKind)wire->kind,
                          .material = copy_text(reply, wire->material)};

#define COPY(key, name, size) memcpy(&shape.name, &wire->name, (size) * sizeof(double));
    SHAPE_KEYS(COPY)
#undef COPY

    return shape;
}

static void pack_shapes(Buffer *out, const Collection *list)
{
    pack_array(out, list->count);
    for (size_t i = 0; i < list->count; i++) {
        const WireShape wire = shape_to_wire((const TerrainShape *)list->source + i);
        wire_pack_shape(out, &wire);
    }
}

Collection shapes_to_wire(const TerrainShape *shapes, size_t count)
{
    return (Collection){count, .source = shapes, pack_shapes};
}

const TerrainShape *shapes_to_public(Reply *reply, Collection list)
{
    TerrainShape *shapes = reply_allocate(reply, list.count, sizeof *shapes);
    for (size_t i = 0; shapes && i < list.count; i++) {
        WireShape wire;
        wire_decode_shape(reply, &list.values[i], &wire);
        shapes[i] = shape_to_public(reply, &wire);
    }
    return shapes;
}

WireBox box_to_wire(TerrainBox box)
{
    return (WireBox){from_public(box.min), from_public(box.max)};
}

TerrainBox box_to_public(WireBox box)
{
    return (TerrainBox){to_public(box.min), to_public(box.max)};
}
