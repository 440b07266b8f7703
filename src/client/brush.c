#include "client/brush.h"

#include "client/shape.h"
#include "client/vector.h"

_Static_assert((int)TERRAIN_PASTE == (int)BRUSH_PASTE, "the ops keep their order");

const char *terrain_op_name(TerrainBrushOp op)
{
    return (unsigned)op < BRUSH_OP_COUNT ? brush_op_names[op] : "";
}

static void pack_names(Buffer *out, const Collection *list)
{
    const char *const *names = list->source;
    size_t count = 0;
    while (names[count])
        count++;
    pack_array(out, count);
    for (size_t i = 0; i < count; i++)
        pack_string(out, names[i]);
}

static void pack_brush(Buffer *out, const TerrainFullBrush *full)
{
    const TerrainBrush *brush = &full->brush;
    const TerrainPaste *paste = &full->paste;
    const bool is_paste = brush->op == TERRAIN_PASTE;
    const WireBrush wire = {
        .shape = shape_to_wire(&brush->shape),
        .has_shape = !is_paste,
        .op = (BrushOp)brush->op,
        .strength = brush->strength,
        .has_strength = brush->has_strength,
        .height = brush->height,
        .has_height = brush->has_height,
        .depth = full->depth,
        .has_depth = brush->op == TERRAIN_ERODE || brush->op == TERRAIN_GROW,
        .only = {.source = full->only, pack_names},
        .has_only = full->only != NULL,
        .except = {.source = full->except, pack_names},
        .has_except = full->except != NULL,
        .data = {paste->data.data, paste->data.size},
        .has_data = is_paste,
        .at = from_public(paste->at),
        .has_at = is_paste,
        .turns = paste->turns,
        .has_turns = is_paste,
        .air = !paste->no_air,
        .has_air = is_paste,
    };
    wire_pack_brush(out, &wire);
}

static void pack_brushes(Buffer *out, const Collection *list)
{
    pack_array(out, list->count);
    for (size_t i = 0; i < list->count; i++)
        pack_brush(out, &(TerrainFullBrush){.brush = ((const TerrainBrush *)list->source)[i]});
}

static void pack_full_brushes(Buffer *out, const Collection *list)
{
    pack_array(out, list->count);
    for (size_t i = 0; i < list->count; i++)
        pack_brush(out, (const TerrainFullBrush *)list->source + i);
}

Collection brushes_to_wire(const TerrainBrush *brushes, size_t count)
{
    return (Collection){count, .source = brushes, pack_brushes};
}

Collection full_brushes_to_wire(const TerrainFullBrush *brushes, size_t count)
{
    return (Collection){count, .source = brushes, pack_full_brushes};
}

static const char *const *copy_names(Reply *reply, Collection list)
{
    const char **names = reply_allocate(reply, list.count + 1, sizeof *names);
    for (size_t i = 0; names && i < list.count; i++)
        names[i] = copy_text(reply, read_text(reply, &list.values[i]));
    return names;
}

TerrainFullBrush read_brush(Reply *reply, const Value *map)
{
    WireBrush wire;
    wire_decode_brush(reply, map, &wire);
    TerrainFullBrush full = {
        .brush = {(TerrainBrushOp)wire.op, shape_to_public(reply, &wire.shape), wire.has_strength,
                  wire.strength, wire.has_height, wire.height},
        .depth = wire.depth,
        .only = wire.has_only ? copy_names(reply, wire.only) : NULL,
        .except = wire.has_except ? copy_names(reply, wire.except) : NULL,
    };
    if (!wire.shape.has_material)
        full.brush.shape.material = NULL;
    if (wire.has_data) {
        full.paste = (TerrainPaste){copy_bytes(reply, wire.data), to_public(wire.at),
                                    (int)in_range(reply, wire.turns, 0, 3), !wire.air};
    }
    return full;
}
