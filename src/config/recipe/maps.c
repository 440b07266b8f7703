/* heightmap{}. Its table is turned into a [heightmap] section, so both have the same checks. */
#include <stdio.h>

#include "config/recipe/script.h"

enum {
    MAX_KEYS = 16
};

/* Replaces the value on top of the stack with the text that a config would have. */
static void convert_to_text(lua_State *lua, const char *key)
{
    double numbers[2] = {lua_tonumber(lua, -1)};
    if (lua_type(lua, -1) == LUA_TSTRING)
        return;
    if (lua_type(lua, -1) == LUA_TNUMBER) {
        lua_pushstring(lua, definition_number(numbers[0]).text);
    } else if (table_read_numbers(lua, -1, numbers, 2)) {
        lua_pushfstring(lua, "%s %s", definition_number(numbers[0]).text,
                        definition_number(numbers[1]).text);
    } else {
        sandbox_fail(lua, "%s must be a string, a plain number or a list of two, but it is %s", key,
                     value_kind(lua, -1));
    }
    lua_remove(lua, -2);
}

/* Fills the entries after the heading, and returns their count. Their text stays on the stack,
 * under one string that holds all of it. */
static size_t read_entries(lua_State *lua, IniEntry *heading)
{
    size_t count = 0;
    luaL_checkstack(lua, MAX_KEYS + LUA_MINSTACK, NULL);
    lua_pushliteral(lua, "");
    for (const char *const *key = heightmap_keys; *key; key++) {
        if (lua_getfield(lua, 1, *key) == LUA_TNIL) {
            lua_pop(lua, 1);
            continue;
        }
        convert_to_text(lua, *key);
        size_t size;
        const char *text = lua_tolstring(lua, -1, &size);
        if (strcmp(*key, "file") == 0)
            files_check_name(lua, text, size);
        /* A section's values are cut in place, so each needs a copy. */
        char *copy = memcpy(lua_newuserdatauv(lua, size + 1, 0), text, size + 1);
        heading[++count] = (IniEntry){.key = (char *)*key, .value = copy};
        lua_insert(lua, -3);
        lua_pushfstring(lua, "=%s\n", *key);
        lua_concat(lua, 3);
    }
    return count;
}

/* A map is known by the same settings as the `heightmap` source. */
static void identify(const Definition *definition, GraphMap *map)
{
    for (size_t i = 0, size = 0; i < definition_size(definition); i++) {
        const Setting *setting = &BUFFER_ITEMS(&definition->settings, Setting)[i];
        snprintf(map->identity + size, sizeof map->identity - size, "%s%s %s", i > 0 ? " " : "",
                 strchr(setting->key, '.') + 1, setting->value);
        size = strlen(map->identity);
    }
}

static GraphMap load_map(Script *script, const IniEntry *heading, size_t count, Error *error)
{
    WorldConfig *world = &script->config->world;
    Definition definition = {0};
    MapFacts facts = {0};
    Ini ini = {.path = script->path, .error = error};
    const struct itimerspec left = sandbox_pause(&script->sandbox);
    GraphMap loaded = {.map = config_read_heightmap(script->config, (Section){&ini, heading, count},
                                                    &definition, &facts, error)};
    sandbox_resume(&script->sandbox, left);
    identify(&definition, &loaded);
    if (definition.settings.failed)
        error_no_memory(error);
    if (world->map.pixels[0] == 0)
        world->map = facts;
    definition_free(&definition);
    return loaded;
}

/* Its upvalue has the maps that are loaded, by the text of their keys. */
int maps_heightmap(lua_State *lua)
{
    Script *script = script_of(lua);
    table_check_keys(lua, 1, "heightmap{}", heightmap_keys);
    if (lua_getfield(lua, 1, "file") != LUA_TSTRING)
        sandbox_fail(lua, "heightmap{} needs a file, such as file = \"map.png\"");
    IniEntry entries[1 + MAX_KEYS] = {{.value = "heightmap"}};
    const size_t count = read_entries(lua, entries);
    const char *keys = lua_tostring(lua, -1);
    if (lua_getfield(lua, lua_upvalueindex(1), keys) != LUA_TNIL)
        return 1;
    if (script->map_count++ >= MAX_RECIPE_MAPS)
        sandbox_fail(lua, "a recipe may load %d heightmaps", MAX_RECIPE_MAPS);

    Graph *graph = expression_begin(lua);
    Error error = {0};
    const GraphMap loaded = load_map(script, entries, count, &error);
    if (error.code != ERROR_NONE) {
        if (loaded.map)
            heightmap_destroy(loaded.map);
        /* The section has no lines, so its message starts with the recipe's path alone. */
        const size_t skipped = strlen(script->path);
        const bool has_path = strncmp(error.message, script->path, skipped) == 0;
        sandbox_fail(lua, "%s", error.message + (has_path ? skipped + strlen(": ") : 0));
    }
    expression_end(lua, graph_heightmap(graph, loaded.map, loaded.identity));
    lua_pushvalue(lua, -1);
    lua_setfield(lua, lua_upvalueindex(1), keys);
    return 1;
}
