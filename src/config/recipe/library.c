/* The part of Lua's standard library that a recipe gets: whatever cannot reach the system, and
 * gives the same result on every run. */
#include <lualib.h>

#include "base/log.h"
#include "base/text.h"
#include "config/recipe/script.h"

enum {
    MAX_SUGGESTIONS = 512
};

static const struct Library {
    const char *name;
    lua_CFunction open;
    const char *const *kept;
} libraries[] = {
    {LUA_GNAME, luaopen_base,
     (const char *const[]){"_G", "_VERSION", "assert", "error", "getmetatable", "ipairs", "pcall",
                           "rawequal", "rawget", "rawlen", "rawset", "select", "setmetatable",
                           "tonumber", "type", "xpcall", NULL}},
    {LUA_COLIBNAME, luaopen_coroutine,
     (const char *const[]){"close", "create", "isyieldable", "resume", "running", "status", "wrap",
                           "yield", NULL}},
    {LUA_TABLIBNAME, luaopen_table,
     (const char *const[]){"concat", "insert", "move", "pack", "remove", "unpack", NULL}},
    {LUA_STRLIBNAME, luaopen_string,
     (const char *const[]){"byte", "char", "find", "format", "gmatch", "gsub", "len", "lower",
                           "match", "rep", "reverse", "sub", "upper", NULL}},
    {LUA_UTF8LIBNAME, luaopen_utf8,
     (const char *const[]){"char", "charpattern", "codepoint", "codes", "len", "offset", NULL}},
    {LUA_MATHLIBNAME, luaopen_math,
     (const char *const[]){"abs", "ceil", "deg", "floor", "fmod", "huge", "max", "maxinteger",
                           "min", "mininteger", "modf", "pi", "rad", "sqrt", "tointeger", "type",
                           "ult", NULL}},
};

static void open_library(lua_State *lua, const struct Library *library)
{
    luaL_requiref(lua, library->name, library->open, true);
    for (lua_pushnil(lua); lua_next(lua, -2);) {
        lua_pop(lua, 1);
        size_t size;
        const char *name = lua_tolstring(lua, -1, &size);
        if (text_find(library->kept, name, size) < 0) {
            lua_pushvalue(lua, -1);
            lua_pushnil(lua);
            lua_rawset(lua, -4);
        }
    }
    lua_pop(lua, 1);
}

void library_wrap(lua_State *lua, const char *name, lua_CFunction wrapper)
{
    lua_getfield(lua, -1, name);
    lua_pushstring(lua, name);
    lua_pushcclosure(lua, wrapper, 2);
    lua_setfield(lua, -2, name);
}

/* It shares the wrapper's frame, so that its errors have the right name and line. */
int library_call_original(lua_State *lua)
{
    return lua_tocfunction(lua, lua_upvalueindex(1))(lua);
}

/* Lua's own text for these has an address in it. */
static void hide_address(lua_State *lua, int index)
{
    if (lua_type(lua, index) < LUA_TTABLE)
        return;
    if (luaL_getmetafield(lua, index, "__tostring") != LUA_TNIL) {
        lua_pop(lua, 1);
        return;
    }
    lua_pushstring(lua, is_expression(lua, index) ? "expression" : luaL_typename(lua, index));
    lua_replace(lua, index);
}

static int to_string(lua_State *lua)
{
    luaL_checkany(lua, 1);
    hide_address(lua, 1);
    luaL_tolstring(lua, 1, NULL);
    return 1;
}

static int format(lua_State *lua)
{
    size_t size;
    const char *text = luaL_checklstring(lua, 1, &size);
    for (const char *at = text; at < text + size; at++) {
        if (*at != '%')
            continue;
        at += 1 + strspn(at + 1, "-+ #.0123456789");
        if (*at == 'p')
            sandbox_fail(lua, "a recipe cannot use %%p, because addresses differ between runs");
    }
    for (int i = 2; i <= lua_gettop(lua); i++)
        hide_address(lua, i);
    return library_call_original(lua);
}

static int print(lua_State *lua)
{
    const int count = lua_gettop(lua);
    lua_pushliteral(lua, "");
    for (int i = 1; i <= count; i++) {
        hide_address(lua, i);
        lua_pushliteral(lua, " ");
        luaL_tolstring(lua, i, NULL);
        lua_concat(lua, 3);
    }
    const Origin origin = sandbox_origin(lua);
    const char *text = lua_tostring(lua, -1);
    sandbox_hold();
    log_write(LOG_INFO, "%s:%d:%s", origin.file, origin.line, text);
    sandbox_release();
    return 0;
}

static int set_metatable(lua_State *lua)
{
    static const char *const refused[] = {"__gc", "__mode"};
    for (size_t i = 0; i < COUNT_OF(refused) && lua_istable(lua, 2); i++) {
        lua_pushstring(lua, refused[i]);
        if (lua_rawget(lua, 2) != LUA_TNIL) {
            sandbox_fail(lua,
                         "a recipe cannot use %s, because the time at which garbage is collected "
                         "may differ between runs",
                         refused[i]);
        }
        lua_pop(lua, 1);
    }
    return library_call_original(lua);
}

/* Lists the names of the globals and of the caller's locals. The list ends with NULL. */
static void list_names(lua_State *lua, const char *names[MAX_SUGGESTIONS + 1])
{
    int count = 0;
    lua_Debug caller;
    if (lua_getstack(lua, 1, &caller)) {
        for (const char *name;
             count < MAX_SUGGESTIONS && (name = lua_getlocal(lua, &caller, count + 1));) {
            names[count++] = name;
            lua_pop(lua, 1);
        }
    }
    for (lua_pushnil(lua); count < MAX_SUGGESTIONS && lua_next(lua, 1); lua_pop(lua, 1)) {
        if (lua_type(lua, -2) == LUA_TSTRING)
            names[count++] = lua_tostring(lua, -2);
    }
    names[count] = NULL;
}

static int refuse_unknown_global(lua_State *lua)
{
    static const char *const withheld[] = {"io",   "os",     "debug",    "package",
                                           "load", "dofile", "loadfile", "collectgarbage",
                                           "warn", NULL};
    size_t size;
    luaL_checktype(lua, 1, LUA_TTABLE);
    const char *name = luaL_checklstring(lua, 2, &size);
    if (text_find(withheld, name, size) >= 0) {
        sandbox_fail(lua,
                     "a recipe has no %s, because it must build the same world everywhere; it can "
                     "read files with require and heightmap{}",
                     name);
    }
    lua_getfield(lua, 1, LUA_MATHLIBNAME);
    if (lua_istable(lua, -1) && lua_getfield(lua, -1, name) != LUA_TNIL)
        sandbox_fail(lua, "unknown name '%s'; for plain numbers there is math.%s", name, name);
    const char *names[MAX_SUGGESTIONS + 1];
    list_names(lua, names);
    sandbox_fail(lua, "unknown name %s; the nearest is %s", text_quote(name, size).text,
                 names[0] ? text_nearest(names, name, size) : "none");
}

void library_open(lua_State *lua)
{
    for (size_t i = 0; i < COUNT_OF(libraries); i++)
        open_library(lua, &libraries[i]);
    lua_getglobal(lua, LUA_STRLIBNAME);
    library_wrap(lua, "format", format);
    lua_register(lua, "tostring", to_string);
    lua_register(lua, "print", print);

    lua_pushglobaltable(lua);
    library_wrap(lua, "setmetatable", set_metatable);
    lua_newtable(lua);
    lua_pushcfunction(lua, refuse_unknown_global);
    lua_setfield(lua, -2, "__index");
    lua_setmetatable(lua, -2);
    lua_pop(lua, 2);
}
