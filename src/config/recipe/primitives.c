/* The functions that make an expression from a table of keys: noise, cells and shapes. */
#include "config/recipe/script.h"

/* Two-dimensional noise ignores the middle one of three values, so one warp can serve both. */
static void read_warp(lua_State *lua, bool is_3d, NodeId warp[3])
{
    if (lua_getfield(lua, 1, "warp") == LUA_TNIL)
        return;
    const int list = lua_gettop(lua);
    const int count = table_list_size(lua, list);
    if (count != 3 && (is_3d || count != 2)) {
        sandbox_fail(lua, "warp must be a list of displacements along %s",
                     is_3d ? "x, y and z, such as { dx, 0, dz }" : "x and z, such as { dx, dz }");
    }
    for (int i = 0; i < count; i++) {
        lua_rawgeti(lua, list, i + 1);
        warp[count == 2 ? 2 * i : i] = expression_read(lua, -1, "each value in warp");
    }
}

static NoiseSpec read_noise(lua_State *lua, const char *name, const char *const *keys)
{
    NoiseSpec spec = {.gain = 0.5};
    int64_t octaves = 1;
    bool is_ridged = false;
    table_check_keys(lua, 1, name, keys);
    if (!table_number(lua, "wavelength", &spec.wavelength))
        sandbox_fail(lua, "%s needs a wavelength, in metres", name);
    spec.vertical_wavelength = spec.wavelength;
    table_number(lua, "vertical_wavelength", &spec.vertical_wavelength);
    table_number(lua, "gain", &spec.gain);
    table_integer(lua, "seed", &spec.seed);
    table_integer(lua, "octaves", &octaves);
    table_flag(lua, "ridged", &is_ridged);
    spec.octaves = (int32_t)CLAMP(octaves, 0, MAX_OCTAVES + 1);
    spec.is_ridged = is_ridged;
    return spec;
}

static void push_noise(lua_State *lua, Opcode opcode, NoiseSpec spec)
{
    NodeId warp[3] = {ZERO_NODE, ZERO_NODE, ZERO_NODE};
    const int top = lua_gettop(lua);
    read_warp(lua, opcode == OPCODE_NOISE3, warp);
    lua_settop(lua, top);
    expression_end(lua, graph_noise(expression_begin(lua), opcode, spec, warp));
}

static int noise2(lua_State *lua)
{
    static const char *const keys[] = {"wavelength", "octaves", "gain", "ridged",
                                       "seed",       "warp",    NULL};
    push_noise(lua, OPCODE_NOISE2, read_noise(lua, "noise2{}", keys));
    return 1;
}

static int noise3(lua_State *lua)
{
    static const char *const keys[] = {
        "wavelength", "vertical_wavelength", "octaves", "gain", "ridged", "seed", "warp", NULL};
    push_noise(lua, OPCODE_NOISE3, read_noise(lua, "noise3{}", keys));
    return 1;
}

static int cells2(lua_State *lua)
{
    static const char *const keys[] = {"wavelength", "seed", "warp", NULL};
    const NoiseSpec spec = read_noise(lua, "cells2{}", keys);
    push_noise(lua, OPCODE_CELL_VALUE, spec);
    push_noise(lua, OPCODE_CELL_BORDER, spec);
    return 2;
}

static bool read_shape_key(lua_State *lua, ShapeKey key, double *numbers)
{
    const char *name = shape_key_names[key];
    const int size = shape_key_sizes[key];
    if (size == 1)
        return table_number(lua, name, numbers);
    const bool is_given = lua_getfield(lua, 1, name) != LUA_TNIL;
    if (is_given && !table_read_numbers(lua, -1, numbers, size)) {
        sandbox_fail(lua, "%s must be a list of %d plain numbers, such as { 0, 0, %s }", name, size,
                     size == 3 ? "1" : "0, 1");
    }
    lua_pop(lua, 1);
    return is_given;
}

/* Its upvalues are the kind, and its name for errors. */
static int shape(lua_State *lua)
{
    ShapeSpec spec = SHAPE_DEFAULTS;
    spec.kind = lua_touserdata(lua, lua_upvalueindex(1));
    const char *keys[SHAPE_KEY_COUNT + 1] = {0};
    for (ShapeKey key = 0, count = 0; key < SHAPE_KEY_COUNT; key++) {
        if (key != SHAPE_BLEND && shape_kind_takes(spec.kind, key))
            keys[count++] = shape_key_names[key];
    }
    table_check_keys(lua, 1, lua_tostring(lua, lua_upvalueindex(2)), keys);
    for (ShapeKey key = 0; key < SHAPE_KEY_COUNT; key++)
        spec.given |= (unsigned)read_shape_key(lua, key, spec.numbers[key]) << key;
    expression_end(lua, graph_shape(expression_begin(lua), &spec));
    return 1;
}

void primitives_open(lua_State *lua)
{
    lua_register(lua, "noise2", noise2);
    lua_register(lua, "noise3", noise3);
    lua_register(lua, "cells2", cells2);
    lua_newtable(lua);
    lua_pushcclosure(lua, maps_heightmap, 1);
    lua_setglobal(lua, "heightmap");
    for (const ShapeKind *const *kind = shape_kinds; *kind; kind++) {
        lua_pushlightuserdata(lua, (void *)*kind);
        lua_pushfstring(lua, "%s{}", (*kind)->name);
        lua_pushcclosure(lua, shape, 2);
        lua_setglobal(lua, (*kind)->name);
    }
}
