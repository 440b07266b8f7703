/* Reads the table that a recipe returns. */
#include "base/text.h"
#include "config/recipe/script.h"

#define RULE_FORM "{ \"grass\", below(depth, 1) }"

static Origin find_origin(lua_State *lua, const char *word, Origin otherwise)
{
    Origin origin = files_find(lua, word, otherwise);
    sandbox_hold();
    origin.file = graph_keep_name(script_of(lua)->graph, origin.file);
    sandbox_release();
    return origin;
}

/* Reads the value on top of the stack. */
static NodeId read_root(lua_State *lua, Origin origin, const char *what)
{
    if (lua_type(lua, -1) == LUA_TNUMBER && !(fabs(lua_tonumber(lua, -1)) <= 1e18))
        sandbox_fail_at(lua, origin, "%s is %g, which is out of range", what,
                        lua_tonumber(lua, -1));
    if (lua_type(lua, -1) != LUA_TNUMBER && !is_expression(lua, -1)) {
        sandbox_fail_at(lua, origin, "%s must be an expression, but it is %s%s", what,
                        value_kind(lua, -1),
                        lua_isboolean(lua, -1) ? "; ==, ~= and `not` do not work on expressions, "
                                                 "so use below(), above() and -condition"
                                               : "");
    }
    return expression_read(lua, -1, what);
}

/* Blames the line that brought `depth` or a slope into the expression. */
static void refuse_surface_terms(lua_State *lua, NodeId root, Origin origin, const char *key)
{
    const Graph *graph = script_of(lua)->graph;
    const GraphNode *node = graph_node(graph, root);
    if (!(node->uses & USES_SURFACE))
        return;
    while (node->opcode != OPCODE_DEPTH) {
        origin = node->origin;
        if (node->opcode == OPCODE_SLOPE)
            break;
        const NodeId *operand = node->operands;
        while (!(graph_node(graph, *operand)->uses & USES_SURFACE))
            operand++;
        node = graph_node(graph, *operand);
    }
    sandbox_fail_at(lua, origin, "%s is only for material rules, but %s depends on it",
                    node->opcode == OPCODE_DEPTH ? "depth" : "slope()", key);
}

static NodeId read_ground(lua_State *lua, Origin origin, const char *key)
{
    const NodeId root = read_root(lua, origin, key);
    refuse_surface_terms(lua, root, origin, key);
    return root;
}

/* Reads the name on top of the stack, and moves `origin` to the line that has it. */
static uint8_t read_material(lua_State *lua, Origin *origin)
{
    size_t size;
    const char *name = lua_tolstring(lua, -1, &size);
    *origin = find_origin(lua, lua_pushfstring(lua, "'%s'", name), *origin);
    *origin = find_origin(lua, lua_pushfstring(lua, "\"%s\"", name), *origin);
    uint8_t material;
    Error cause;
    if (!materials_find(&script_of(lua)->config->world.definition.materials, name, size, &material,
                        &cause)) {
        sandbox_fail_at(lua, *origin, "%s. A new material needs a [material.NAME] in the config",
                        cause.message);
    }
    return material;
}

static void read_rule(lua_State *lua, RecipeResult *result, Origin origin)
{
    const int rule = lua_gettop(lua);
    const size_t place = result->roots.rule_count;
    if (place == MAX_RULES)
        sandbox_fail_at(lua, origin, "a recipe may have %d material rules", MAX_RULES);
    const bool is_named = lua_istable(lua, rule) && lua_rawgeti(lua, rule, 1) == LUA_TSTRING;
    const uint8_t material = is_named ? read_material(lua, &origin) : 0;
    if (!is_named || table_list_size(lua, rule) != 2) {
        sandbox_fail_at(lua, origin,
                        "rule %zu of materials must be a name and one condition, such as " RULE_FORM
                        "; all() joins conditions, and the default is a name without braces",
                        place + 1);
    }
    lua_rawgeti(lua, rule, 2);
    const NodeId condition = read_root(lua, origin, "a rule's condition");
    result->roots.rules[result->roots.rule_count++] = (MaterialRule){condition, material};
    result->rules[place] = origin;
}

static void read_materials(lua_State *lua, RecipeResult *result, Origin origin)
{
    const int list = lua_gettop(lua);
    const int count = table_list_size(lua, list);
    if (count < 0) {
        sandbox_fail_at(lua, origin,
                        "materials must be a list with no keys and no nil in it, such as "
                        "{ " RULE_FORM ", \"rock\" }");
    }
    for (int i = 1; i <= count; i++, lua_settop(lua, list)) {
        if (lua_rawgeti(lua, list, i) != LUA_TSTRING) {
            read_rule(lua, result, origin);
            continue;
        }
        result->roots.otherwise = read_material(lua, &result->otherwise);
        if (i < count) {
            sandbox_fail_at(lua, result->otherwise,
                            "%s has no condition, so it is the default and must come last in "
                            "materials; a rule has its own braces, as in " RULE_FORM,
                            text_quote_string(lua_tostring(lua, list + 1)).text);
        }
    }
}

void result_read(lua_State *lua)
{
    static const char *const keys[] = {"solid", "ground", "materials", NULL};
    RecipeResult *result = &script_of(lua)->result;
    const int table = lua_gettop(lua);
    const Origin returned = find_origin(lua, "return", sandbox_origin(lua));
    if (!lua_istable(lua, table)) {
        sandbox_fail_at(lua, returned,
                        "a recipe must end with `return { solid = ... }`, but this one returns %s",
                        lua_isnil(lua, table) ? "nothing" : value_kind(lua, table));
    }
    table_check_keys(lua, table, "the returned table", keys);

    if (lua_getfield(lua, table, "solid") == LUA_TNIL) {
        sandbox_fail_at(lua, returned,
                        "the returned table needs solid: an expression that is negative inside "
                        "the ground, such as y - 10");
    }
    result->ground = result->solid = find_origin(lua, "solid", returned);
    result->roots.ground = result->roots.solid = read_ground(lua, result->solid, "solid");
    if (lua_getfield(lua, table, "ground") != LUA_TNIL) {
        result->ground = find_origin(lua, "ground", returned);
        result->roots.ground = read_ground(lua, result->ground, "ground");
    }
    result->otherwise = find_origin(lua, "materials", returned);
    result->roots.otherwise = MATERIAL_ROCK;
    if (lua_getfield(lua, table, "materials") != LUA_TNIL)
        read_materials(lua, result, result->otherwise);
}
