/* Each reader also spells out the defaults in `given`, and so gives it its stored form. */
#include "server/methods/brushes.h"

#include "engine/ground/prefab.h"
#include "server/limits.h"

typedef struct MaterialList {
    const Materials *materials;
    MaterialSet set;
} MaterialList;

/* The names go in the order of their ids, each once. */
static void pack_material_list(Buffer *out, const Collection *collection)
{
    const MaterialList *list = collection->source;
    pack_array(out, collection->count);
    for (int id = 0; id < MATERIAL_COUNT; id++) {
        if (material_set_has(&list->set, id))
            pack_string(out, list->materials->by_id[id].name);
    }
}

/* `given` then borrows `list`. */
static bool read_material_list(Collection *given, MaterialList *list, Error *error)
{
    size_t count = 0;
    for (size_t i = 0; i < given->count; i++) {
        Text name;
        uint8_t id;
        if (!wire_read_text_at(given, i, &name, error) ||
            !args_item_nested(given, i,
                              materials_find(list->materials, name.bytes, name.size, &id, error),
                              error))
            return false;
        count += !material_set_has(&list->set, id);
        material_set_add(&list->set, id);
    }
    *given = (Collection){count, .source = list, pack_material_list};
    return true;
}

static bool read_spared(WireBrush *given, MaterialList *only, MaterialList *except,
                        MaterialSet *spared, Error *error)
{
    if (!read_material_list(&given->only, only, error) ||
        !read_material_list(&given->except, except, error))
        return false;
    given->has_except = given->except.count > 0;
    for (size_t i = 0; i < COUNT_OF(spared->bits); i++)
        spared->bits[i] = except->set.bits[i] | (given->has_only ? ~only->set.bits[i] : 0);
    return true;
}

static bool read_paste(const World *world, WireBrush *given, Paste *paste, Error *error)
{
    const double cell_size = world_cell_size(world);
    const double extent = WORLD_CELLS * cell_size;
    for (int axis = 0; axis < 3; axis++) {
        const double metres = given->at.at[axis];
        const double cells = cells_of(metres, cell_size);
        if (!args_check_number("at", metres, -extent, extent, error))
            return false;
        if (cells != floor(cells)) {
            return FAIL(error, ERROR_BAD_REQUEST,
                        "at must be a whole number of cells of %g m, and %.9g is not", cell_size,
                        metres);
        }
        paste->at[axis] = (int32_t)cells;
        given->at.at[axis] = paste->at[axis] * cell_size;
    }
    paste->data = given->data;
    paste->turns = (int)((uint64_t)given->turns % 4);
    paste->has_air = given->air || !given->has_air;
    given->turns = paste->turns;
    given->air = paste->has_air;
    given->has_turns = given->has_air = true;
    return prefab_inspect(paste->data, world_materials(world), cell_size, paste->size, error);
}

static void check_size(const Brush *brush, double cell_size, Error *error)
{
    const Shape *shape = &brush->shape;
    if (shape->blend > MAX_BRUSH_BLEND * (1 + 1e-9))
        args_fail(error, "blend must be at most %g m in an edit", MAX_BRUSH_BLEND * cell_size);
    double span = vec3_largest(vec3_sub(shape->bounds.max, shape->bounds.min));
    if (args_ok(error) && span > MAX_BRUSH_CELLS) {
        error_set(error, ERROR_TOO_LARGE, "the %s spans %g m, and a brush may span %g m",
                  shape->kind->name, span * cell_size, MAX_BRUSH_CELLS * cell_size);
    }
}

static bool read_shaped_brush(const World *world, WireBrush *given, Brush *brush, Error *error)
{
    const double cell_size = world_cell_size(world);
    const double extent = WORLD_CELLS * cell_size;
    const bool names_material = given->shape.has_material;
    if (!read_shape(world, &given->shape, OP_ADD, &brush->shape, error) ||
        !args_check_number("height", given->height, -extent, extent, error))
        return false;
    if (!given->has_strength)
        given->strength = 1;
    if (!given->has_height)
        given->height = brush->shape.center.y * cell_size;
    given->has_strength = given->op == BRUSH_SMOOTH;
    given->has_height = given->op == BRUSH_FLATTEN;
    given->shape.has_material = given->op != BRUSH_GROW || names_material;

    brush->strength = given->strength;
    brush->height = given->height / cell_size;
    brush->depth = MIN(given->depth / cell_size, MAX_BRUSH_DEPTH);
    brush->grows_own_material = given->op == BRUSH_GROW && names_material;
    if (given->has_depth &&
        (given->depth <= 0 || cells_of(given->depth, cell_size) > MAX_BRUSH_DEPTH))
        args_fail(error, "depth must be above 0, and at most %g m", MAX_BRUSH_DEPTH * cell_size);
    check_size(brush, cell_size, error);
    return args_ok(error);
}

static bool read_brush(const World *world, WireBrush *given, Brush *brush, Buffer *stored,
                       Error *error)
{
    MaterialList only = {.materials = world_materials(world)};
    MaterialList except = only;
    brush->op = given->op;
    const bool ok = brush->op == BRUSH_PASTE ? read_paste(world, given, &brush->paste, error)
                                             : read_shaped_brush(world, given, brush, error);
    if (!ok || !read_spared(given, &only, &except, &brush->spared, error))
        return false;
    wire_pack_brush(stored, given);
    return true;
}

/* The message will be gone by the time of the edit, and `stored` has a copy of each prefab. */
static void point_pastes_into(Bytes stored, Brush *brushes, size_t count)
{
    const char *next = stored.data;
    const char *end = next + stored.size;
    for (size_t i = 0; i < count; i++) {
        Bytes *data = &brushes[i].paste.data;
        if (brushes[i].op == BRUSH_PASTE) {
            data->data = memmem(next, (size_t)(end - next), data->data, data->size);
            next = (const char *)data->data + data->size;
        }
    }
}

bool read_brushes(const World *world, const Collection *list, Brush *brushes, Buffer *stored,
                  Error *error)
{
    pack_array(stored, list->count);
    for (size_t i = 0; i < list->count; i++) {
        WireBrush given;
        if (!wire_read_brush_at(list, i, &given, error) ||
            !args_item_nested(list, i, read_brush(world, &given, &brushes[i], stored, error),
                              error))
            return false;
    }
    if (stored->failed)
        return error_no_memory(error);
    point_pastes_into(bytes_of(stored), brushes, list->count);
    return true;
}
