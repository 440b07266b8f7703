/* Reads the tables that a recipe passes and returns. */
#include "base/text.h"
#include "config/recipe/script.h"

const char *value_kind(lua_State *lua, int index)
{
    switch (lua_type(lua, index)) {
    case LUA_TNONE:
        return "missing";
    case LUA_TNIL:
        return "nil";
    case LUA_TBOOLEAN:
        return lua_toboolean(lua, index) ? "true" : "false";
    case LUA_TNUMBER:
        return "a number";
    case LUA_TSTRING:
        return "a string";
    case LUA_TTABLE:
        return "a table";
    case LUA_TFUNCTION:
        return "a function";
    case LUA_TTHREAD:
        return "a coroutine";
    default:
        return "an expression";
    }
}

/* The returned table is read when no line is running. */
static Origin origin_of_key(lua_State *lua, const char *word)
{
    const Origin running = sandbox_origin(lua);
    return running.line > 0 ? running : files_find(lua, word, files_find(lua, "return", running));
}

void table_check_keys(lua_State *lua, int index, const char *owner, const char *const *keys)
{
    if (!lua_istable(lua, index)) {
        sandbox_fail(lua, "%s takes a table in braces, with the keys %s, but its argument is %s",
                     owner, text_choices(keys).text, value_kind(lua, index));
    }
    for (lua_pushnil(lua); lua_next(lua, index); lua_pop(lua, 1)) {
        if (lua_type(lua, -2) != LUA_TSTRING) {
            sandbox_fail_at(lua, origin_of_key(lua, "return"),
                            "a value in %s has no key; write it as key = value, with %s", owner,
                            text_choices(keys).text);
        }
        size_t size;
        const char *key = lua_tolstring(lua, -2, &size);
        const int found = text_find(keys, key, size);
        if (found < 0 || strcmp(keys[found], key) != 0) {
            sandbox_fail_at(lua, origin_of_key(lua, key),
                            "unknown key %s in %s; the nearest is %s, and it takes %s",
                            text_quote(key, size).text, owner, text_nearest(keys, key, size),
                            text_choices(keys).text);
        }
    }
}

int table_list_size(lua_State *lua, int index)
{
    if (!lua_istable(lua, index))
        return -1;
    index = lua_absindex(lua, index);
    int count = 0;
    lua_Integer last = 0;
    bool is_list = true;
    for (lua_pushnil(lua); lua_next(lua, index); lua_pop(lua, 1)) {
        const lua_Integer key = lua_isinteger(lua, -2) ? lua_tointeger(lua, -2) : 0;
        is_list &= key > 0;
        last = MAX(last, key);
        count++;
    }
    return is_list && last == count ? count : -1;
}

/* Pushes the key's value, unless it has none. */
static bool push_value(lua_State *lua, const char *key, int type, const char *expected)
{
    const int found = lua_getfield(lua, 1, key);
    if (found == LUA_TNIL)
        lua_pop(lua, 1);
    else if (found != type)
        sandbox_fail(lua, "%s must be %s, but it is %s", key, expected, value_kind(lua, -1));
    return found != LUA_TNIL;
}

bool table_number(lua_State *lua, const char *key, double *number)
{
    if (!push_value(lua, key, LUA_TNUMBER, "a plain number"))
        return false;
    *number = lua_tonumber(lua, -1);
    lua_pop(lua, 1);
    return true;
}

bool table_integer(lua_State *lua, const char *key, int64_t *integer)
{
    if (!push_value(lua, key, LUA_TNUMBER, "a whole number"))
        return false;
    int is_whole;
    *integer = lua_tointegerx(lua, -1, &is_whole);
    if (!is_whole)
        sandbox_fail(lua, "%s must be a whole number, not %.15g", key, lua_tonumber(lua, -1));
    lua_pop(lua, 1);
    return true;
}

bool table_flag(lua_State *lua, const char *key, bool *flag)
{
    if (!push_value(lua, key, LUA_TBOOLEAN, "true or false"))
        return false;
    *flag = lua_toboolean(lua, -1);
    lua_pop(lua, 1);
    return true;
}

bool table_read_numbers(lua_State *lua, int index, double *numbers, int count)
{
    bool ok = table_list_size(lua, index) == count;
    for (int i = 0; ok && i < count; i++) {
        ok = lua_rawgeti(lua, index, i + 1) == LUA_TNUMBER;
        numbers[i] = lua_tonumber(lua, -1);
        lua_pop(lua, 1);
    }
    return ok;
}
