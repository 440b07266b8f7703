/* Lua's `math`, with the same bits on every machine. Systems' math libraries differ in the last
 * bit, so the functions here come from MPFR, which rounds each result correctly. */
#include <dlfcn.h>
#include <float.h>
#include <mpfr.h>
#include <xxhash.h>

#include "config/recipe/script.h"

typedef int Unary(mpfr_ptr result, mpfr_srcptr a, mpfr_rnd_t rounding);
typedef int Binary(mpfr_ptr result, mpfr_srcptr a, mpfr_srcptr b, mpfr_rnd_t rounding);

/* Applies whichever of the two functions is given. */
static double compute(Unary *unary, Binary *binary, double a, double b)
{
    MPFR_DECL_INIT(first, DBL_MANT_DIG);
    MPFR_DECL_INIT(second, DBL_MANT_DIG);
    MPFR_DECL_INIT(result, DBL_MANT_DIG);
    sandbox_hold();
    mpfr_set_d(first, a, MPFR_RNDN);
    mpfr_set_d(second, b, MPFR_RNDN);
    if (unary)
        unary(result, first, MPFR_RNDN);
    else if (binary)
        binary(result, first, second, MPFR_RNDN);
    const double rounded = mpfr_get_d(result, MPFR_RNDN);
    sandbox_release();
    return rounded;
}

static double (*system_pow)(double x, double y);

__attribute__((constructor)) static void find_system_pow(void)
{
    system_pow = dlsym(RTLD_NEXT, "pow");
}

/* Lua's compiler and interpreter both send `^` straight to pow(). The linker prefers a program's
 * own definition to libm's, so they get this one. Every other caller is passed on to libm. */
__attribute__((used, visibility("default"))) double pow(double x, double y)
{
    return sandbox_is_in_lua() ? compute(NULL, mpfr_pow, x, y) : system_pow(x, y);
}

void numbers_close(void)
{
    mpfr_free_cache2(MPFR_FREE_LOCAL_CACHE);
}

static const struct {
    const char *name;
    Unary *function;
} unary_functions[] = {
    {"sin", mpfr_sin},   {"cos", mpfr_cos},   {"tan", mpfr_tan},
    {"asin", mpfr_asin}, {"acos", mpfr_acos}, {"exp", mpfr_exp},
};

static void refuse_expressions(lua_State *lua, const char *name)
{
    static const char *const twins[] = {"abs", "max", "min", "sqrt"};
    for (int i = 1; i <= lua_gettop(lua); i++) {
        if (!is_expression(lua, i))
            continue;
        for (size_t j = 0; j < COUNT_OF(twins); j++) {
            if (strcmp(name, twins[j]) == 0)
                sandbox_fail(lua, "math.%s takes plain numbers; for an expression, use %s()", name,
                             name);
        }
        sandbox_fail(lua,
                     "math.%s takes plain numbers, and this is an expression; use curve() for "
                     "steps and other profiles, or noise2{} for waves",
                     name);
    }
}

static int call_exact(lua_State *lua)
{
    refuse_expressions(lua, lua_tostring(lua, lua_upvalueindex(2)));
    return library_call_original(lua);
}

static int call_unary(lua_State *lua)
{
    const lua_Integer which = lua_tointeger(lua, lua_upvalueindex(1));
    refuse_expressions(lua, unary_functions[which].name);
    lua_pushnumber(lua,
                   compute(unary_functions[which].function, NULL, luaL_checknumber(lua, 1), 0));
    return 1;
}

static int arc_tangent(lua_State *lua)
{
    refuse_expressions(lua, "atan");
    const double rise = luaL_checknumber(lua, 1);
    lua_pushnumber(lua, compute(NULL, mpfr_atan2, rise, luaL_optnumber(lua, 2, 1)));
    return 1;
}

static int logarithm(lua_State *lua)
{
    refuse_expressions(lua, "log");
    const bool has_base = !lua_isnoneornil(lua, 2);
    const double base = luaL_optnumber(lua, 2, 0);
    Unary *function = base == 2 ? mpfr_log2 : base == 10 ? mpfr_log10 : mpfr_log;
    const double value = compute(function, NULL, luaL_checknumber(lua, 1), 0);
    const bool divides = has_base && function == mpfr_log;
    lua_pushnumber(lua, divides ? value / compute(mpfr_log, NULL, base, 0) : value);
    return 1;
}

/* Lua's own generator has changed between its releases. */
static uint64_t random_bits(Script *script)
{
    script->random[1]++;
    return XXH3_64bits_withSeed(script->random, sizeof script->random, script->graph->seed);
}

static int draw_random(lua_State *lua)
{
    refuse_expressions(lua, "random");
    Script *script = script_of(lua);
    const int count = lua_gettop(lua);
    uint64_t bits = random_bits(script);
    if (count == 0) {
        lua_pushnumber(lua, (double)(bits >> 11) * 0x1p-53);
        return 1;
    }
    luaL_argcheck(lua, count <= 2, 3, "it takes two numbers at most");
    const lua_Integer low = count == 2 ? luaL_checkinteger(lua, 1) : 1;
    const lua_Integer high = luaL_checkinteger(lua, count);
    luaL_argcheck(lua, low <= high || (count == 1 && high == 0), count, "the interval is empty");

    /* The size is 0 for all integers. Dropping the lowest draws leaves a multiple of the size. */
    const uint64_t size = (uint64_t)high - (uint64_t)low + 1;
    while (size > 0 && bits < -size % size)
        bits = random_bits(script);
    const uint64_t drawn = (uint64_t)low + (size > 0 ? bits % size : bits);
    lua_pushinteger(lua, (lua_Integer)drawn);
    return 1;
}

static int seed_random(lua_State *lua)
{
    refuse_expressions(lua, "randomseed");
    const double seeds[2] = {luaL_optnumber(lua, 1, 0) + 0.0, luaL_optnumber(lua, 2, 0) + 0.0};
    luaL_argcheck(lua, !isnan(seeds[0]) && !isnan(seeds[1]), 1, "a seed is not a number (nan)");
    Script *script = script_of(lua);
    script->random[0] = lua_gettop(lua) > 0 ? XXH3_64bits(seeds, sizeof seeds) : 0;
    script->random[1] = 0;
    return 0;
}

void numbers_open(lua_State *lua)
{
    static const char *const exact[] = {"abs", "ceil", "deg", "floor", "fmod",     "max",
                                        "min", "modf", "rad", "sqrt",  "tointeger"};
    static const luaL_Reg others[] = {{"atan", arc_tangent},
                                      {"log", logarithm},
                                      {"random", draw_random},
                                      {"randomseed", seed_random},
                                      {NULL, NULL}};
    lua_getglobal(lua, "math");
    for (size_t i = 0; i < COUNT_OF(exact); i++)
        library_wrap(lua, exact[i], call_exact);
    for (size_t i = 0; i < COUNT_OF(unary_functions); i++) {
        lua_pushinteger(lua, (lua_Integer)i);
        lua_pushcclosure(lua, call_unary, 1);
        lua_setfield(lua, -2, unary_functions[i].name);
    }
    luaL_setfuncs(lua, others, 0);
    lua_pop(lua, 1);
}
