/* pairs, next and table.sort, in an order that is the same on every run. Lua's own depend on
 * addresses and on the clock. */
#include <limits.h>

#include "config/recipe/script.h"

/* Whether the value at stack index `a` goes before the one at `b`. The indices are absolute. */
typedef bool Precedes(lua_State *lua, int a, int b);

static int rank_of_key(lua_State *lua, int index)
{
    const int type = lua_type(lua, index);
    if (type != LUA_TNUMBER && type != LUA_TSTRING && type != LUA_TBOOLEAN) {
        sandbox_fail(lua,
                     "pairs and next go in key order, and a key that is %s has no order; keep such "
                     "values in a list",
                     value_kind(lua, index));
    }
    return type == LUA_TNUMBER ? 0 : type == LUA_TSTRING ? 1 : 2 + lua_toboolean(lua, index);
}

static bool key_precedes(lua_State *lua, int a, int b)
{
    const int first = rank_of_key(lua, a);
    const int second = rank_of_key(lua, b);
    return first == second && first < 2 ? lua_compare(lua, a, b, LUA_OPLT) : first < second;
}

/* table.sort's second argument is its comparison. */
static bool item_precedes(lua_State *lua, int a, int b)
{
    if (lua_isnil(lua, 2))
        return lua_compare(lua, a, b, LUA_OPLT);
    lua_pushvalue(lua, 2);
    lua_pushvalue(lua, a);
    lua_pushvalue(lua, b);
    lua_call(lua, 2, 1);
    const bool precedes = lua_toboolean(lua, -1);
    lua_pop(lua, 1);
    return precedes;
}

/* Merges two neighbouring runs of the second list on the stack into the list on top. */
static void merge(lua_State *lua, lua_Integer start, lua_Integer middle, lua_Integer end,
                  Precedes *precedes)
{
    const int to = lua_gettop(lua);
    for (lua_Integer at = start, left = start, right = middle; at < end; at++) {
        lua_rawgeti(lua, to - 1, left);
        lua_rawgeti(lua, to - 1, right);
        const bool takes_right = left == middle || (right < end && precedes(lua, to + 2, to + 1));
        lua_settop(lua, takes_right ? to + 2 : to + 1);
        lua_rawseti(lua, to, at);
        lua_settop(lua, to);
        ++*(takes_right ? &right : &left);
    }
}

/* Replaces the list on top of the stack with a sorted one. Ties keep their order. */
static void sort_list(lua_State *lua, lua_Integer count, Precedes *precedes)
{
    lua_createtable(lua, (int)count, 0);
    for (lua_Integer run = 1; run < count; run *= 2) {
        for (lua_Integer at = 1; at <= count; at += 2 * run)
            merge(lua, at, MIN(at + run, count + 1), MIN(at + 2 * run, count + 1), precedes);
        lua_insert(lua, -2);
    }
    lua_pop(lua, 1);
}

static int sort(lua_State *lua)
{
    luaL_checktype(lua, 1, LUA_TTABLE);
    lua_settop(lua, 2);
    luaL_argexpected(lua, lua_isnil(lua, 2) || lua_isfunction(lua, 2), 2, "function");
    const lua_Integer count = luaL_len(lua, 1);
    luaL_argcheck(lua, count >= 0 && count < INT_MAX, 1, "its length is out of range");
    lua_createtable(lua, (int)count, 0);
    for (lua_Integer i = 1; i <= count; i++) {
        lua_geti(lua, 1, i);
        lua_rawseti(lua, 3, i);
    }
    sort_list(lua, count, item_precedes);
    for (lua_Integer i = 1; i <= count; i++) {
        lua_rawgeti(lua, 3, i);
        lua_seti(lua, 1, i);
    }
    return 0;
}

/* Pushes the sorted keys of the first argument. */
static void push_keys(lua_State *lua)
{
    lua_Integer count = 0;
    lua_newtable(lua);
    for (lua_pushnil(lua); lua_next(lua, 1);) {
        lua_copy(lua, -2, -1);
        rank_of_key(lua, -1);
        lua_rawseti(lua, -3, ++count);
    }
    sort_list(lua, count, key_precedes);
}

/* Pushes the first key from `place` on that the table still has, and its value. Returns the key's
 * place, or 0 at the end. */
static lua_Integer push_entry(lua_State *lua, int table, int keys, lua_Integer place)
{
    for (; lua_rawgeti(lua, keys, place) != LUA_TNIL; place++) {
        lua_pushvalue(lua, -1);
        if (lua_rawget(lua, table) != LUA_TNIL)
            return place;
        lua_pop(lua, 2);
    }
    return 0;
}

/* Its upvalues are the table, its keys, and the place of the key that it gave last. */
static int step(lua_State *lua)
{
    const lua_Integer last = lua_tointeger(lua, lua_upvalueindex(3));
    const lua_Integer place = push_entry(lua, lua_upvalueindex(1), lua_upvalueindex(2), last + 1);
    if (place == 0)
        return 1;
    lua_pushinteger(lua, place);
    lua_replace(lua, lua_upvalueindex(3));
    return 2;
}

static int pairs(lua_State *lua)
{
    luaL_checktype(lua, 1, LUA_TTABLE);
    lua_settop(lua, 1);
    if (luaL_getmetafield(lua, 1, "__pairs") != LUA_TNIL) {
        lua_pushvalue(lua, 1);
        lua_call(lua, 1, 3);
        return 3;
    }
    lua_pushvalue(lua, 1);
    push_keys(lua);
    lua_pushinteger(lua, 0);
    lua_pushcclosure(lua, step, 3);
    lua_pushvalue(lua, 1);
    lua_pushnil(lua);
    return 3;
}

static int first_entry(lua_State *lua)
{
    for (lua_pushnil(lua); lua_next(lua, 1);) {
        lua_pop(lua, 1);
        rank_of_key(lua, 3);
        if (lua_isnil(lua, 2) || key_precedes(lua, 3, 2))
            lua_copy(lua, 3, 2);
    }
    lua_pushvalue(lua, 2);
    return lua_rawget(lua, 1) == LUA_TNIL ? 1 : 2;
}

/* Stores the value on top of the stack as the first argument's sorted keys. */
static void keep_keys(lua_State *lua)
{
    lua_pushvalue(lua, 1);
    lua_insert(lua, -2);
    lua_rawset(lua, lua_upvalueindex(1));
}

/* Its upvalue keeps each table's sorted keys, until the next traversal of that table begins. */
static int next(lua_State *lua)
{
    luaL_checktype(lua, 1, LUA_TTABLE);
    lua_settop(lua, 2);
    if (lua_isnil(lua, 2)) {
        lua_pushnil(lua);
        keep_keys(lua);
        return first_entry(lua);
    }
    lua_pushvalue(lua, 1);
    if (lua_rawget(lua, lua_upvalueindex(1)) == LUA_TNIL) {
        lua_pop(lua, 1);
        push_keys(lua);
        lua_pushvalue(lua, 3);
        keep_keys(lua);
    }
    lua_Integer low = 1;
    for (lua_Integer high = (lua_Integer)lua_rawlen(lua, 3) + 1; low < high; lua_pop(lua, 1)) {
        const lua_Integer middle = (low + high) / 2;
        lua_rawgeti(lua, 3, middle);
        if (key_precedes(lua, 2, 4))
            high = middle;
        else
            low = middle + 1;
    }
    return push_entry(lua, 1, 3, low) ? 2 : 1;
}

void order_open(lua_State *lua)
{
    lua_register(lua, "pairs", pairs);

    lua_newtable(lua);
    lua_newtable(lua);
    lua_pushliteral(lua, "k");
    lua_setfield(lua, -2, "__mode");
    lua_setmetatable(lua, -2);
    lua_pushcclosure(lua, next, 1);
    lua_setglobal(lua, "next");

    lua_getglobal(lua, "table");
    lua_pushcfunction(lua, sort);
    lua_setfield(lua, -2, "sort");
    lua_pop(lua, 1);
}
