/* The Lua of recipes: its language, its sandbox, its errors, and how a world knows it. */
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "engine/field/recipe/recipe.h"
#include "support/world.h"

#define FLAT " return { solid = y }"

static void write_text(const char *name, const char *text)
{
    scratch_write(name, text, strlen(text));
}

static bool load_saved(Config *config, int seed, Error *error)
{
    char text[128];
    snprintf(
        text, sizeof text,
        "[world]\nsource = recipe\n[recipe]\nfile = r.lua\nseed = %d\n[material.gold]\nid = 16",
        seed);
    write_text("r.ini", text);
    return config_load(config, &(Flags){.config = scratch_path("r.ini").text}, error);
}

static Config load(const char *recipe)
{
    Config config;
    Error error;
    write_text("r.lua", recipe);
    EXPECT(load_saved(&config, 1, &error), "%s\n%s", recipe, error.message);
    return config;
}

/* The recipe makes its own assertions. */
static void run(const char *recipe)
{
    Config config = load(recipe);
    config_free(&config);
}

static void assert_refused(const char *recipe, const char *place, const char *cause)
{
    Config config;
    Error error;
    write_text("r.lua", recipe);
    EXPECT(!load_saved(&config, 1, &error), "accepted:\n%s", recipe);
    config_free(&config);
    assert_contains(error.message, scratch_path(place).text);
    assert_contains(error.message, cause);
}

/* Returns the error of a world that was made with the first recipe, and now has the second. */
static Error compare(const char *first, const char *second)
{
    Config stored = load(first);
    Config wanted = load(second);
    Error error = {0};
    definition_same_ground(&stored.world.definition, &wanted.world.definition, &error);
    config_free(&stored);
    config_free(&wanted);
    return error;
}

static void assert_same(const char *first, const char *second)
{
    assert_string_equal(compare(first, second).message, "");
}

static void write_map(const char *name)
{
    static const uint16_t pixels[] = {0, 65535, 0, 65535, 0, 0, 0, 0, 0};
    scratch_write(name, pixels, sizeof pixels);
}

/* Each is an expression, and words that its error must have. */
static const char *const mistakes[][2] = {
    {"y - ;", "unexpected symbol"},
    {"y \xe2\x88\x92 1", "a long dash"},
    {"noise2{ wavelenght = 9 }", "nearest is wavelength"},
    {"noise2{ Wavelength = 9 }", "nearest is wavelength"},
    {"noise2{ wavelength = 9, vertical_wavelength = 3 }", "unknown key"},
    {"noise2{ 9 }", "has no key"},
    {"noise2(9)", "table in braces"},
    {"noise2{}", "needs a wavelength"},
    {"noise2{ wavelength = y }", "plain number, but it is an expression"},
    {"noise2{ wavelength = 0 }", "wavelength must be from"},
    {"noise2{ wavelength = 9, octaves = 2.5 }", "whole number"},
    {"noise2{ wavelength = 9, octaves = 1 << 32 | 1 }", "from 1 to 16"},
    {"noise2{ wavelength = 9, ridged = 1 }", "true or false"},
    {"noise2{ wavelength = 9, warp = x }", "x and z"},
    {"noise3{ wavelength = 9, warp = { x, z } }", "x, y and z"},
    {"cells2{ wavelength = 9, octaves = 2 }", "unknown key 'octaves'"},
    {"sphere{ centre = {0, 0, 0}, radius = 1 }", "nearest is center"},
    {"sphere{ center = {0, 0}, radius = 1 }", "3 plain numbers"},
    {"sphere{ center = {0, 0, 0} }", "needs radius"},
    {"sphere{ center = {0, 0, 0}, radius = 0/0 }", "finite"},
    {"curve(y, { {0, 1}, {0, 2} })", "must rise"},
    {"curve(y, { 0, 1 })", "point 1"},
    {"curve(y)", "is written as"},
    {"y - hils", "nearest is hills"},
    {"nois2{}", "nearest is noise2"},
    {"sin(x)", "math.sin"},
    {"y - ({}).height", "it is nil"},
    {"y + '1'", "a string"},
    {"min{ x, y }", "table.unpack"},
    {"abs(cells2{ wavelength = 9 })", "returns two values"},
    {"clamp(y, 0)", "takes 3 arguments"},
    {"all(below(y, 0), y == 1)", "below()"},
    {"y < 0", "below()"},
    {"0 >= y", "below()"},
    {"x == y", "below()"},
    {"y % 2", "curve()"},
    {"y // 2", "curve()"},
    {"below(x, 0) & below(y, 0)", "all()"},
    {"'at ' .. y", "text"},
    {"y:abs()", "abs(v)"},
    {"y ^ 1.5", "exponent"},
    {"2 ^ y", "exponent"},
    {"math.sin(x)", "curve()"},
    {"math.floor(x)", "curve()"},
    {"math.abs(x)", "use abs()"},
    {"math.max(0, x)", "use max()"},
    {"y * (0/0)", "nan"},
    {"y * math.huge", "too large"},
    {"slope(y)", "takes a height"},
    {"y - depth", "depth is only for material rules"},
    {"y - slope(x)", "slope() is only for material rules"},
    {"x * x * x * x * x * x * x", "could pass"},
    {"error('mine')", "mine"},
    {"error({})", "error() was called"},
    {"heightmap{ file = 'none.png' }", "none.png"},
    {"heightmap{ file = 'm.r16', spacing = 0 }", "spacing must be above 0"},
    {"heightmap{ file = 'm.r16', byte_order = 'middle' }", "little or big"},
    {"heightmap{ file = 'm.r16', orign = {0, 0} }", "nearest is origin"},
    {"heightmap{}", "needs a file"},
};

TEST(a_mistake_in_an_expression_gives_its_line_and_cause)
{
    write_map("m.r16");
    for (size_t i = 0; i < COUNT_OF(mistakes); i++) {
        char *recipe =
            text_format("local hills = depth\nlocal s = %s\nreturn { solid = s }", mistakes[i][0]);
        assert_refused(recipe, "r.lua:2: ", mistakes[i][1]);
        free(recipe);
    }
}

TEST(a_mistake_in_the_returned_table_gives_its_line_and_cause)
{
    assert_refused("local solid = y", "r.lua: ", "returns nothing");
    assert_refused("\nreturn y", "r.lua:2: ", "returns an expression");
    assert_refused("\nreturn {}", "r.lua:2: ", "needs solid");
    assert_refused("return {\nsolid = y,\nmaterial = {},\n}", "r.lua:3: ", "nearest is materials");
    assert_refused("return {\nsolid = depth }", "r.lua:2: ", "depth is only");
    assert_refused("return { solid = y,\nground = 'y' }", "r.lua:2: ", "a string");
    assert_refused("return {\nsolid = math.huge }", "r.lua:2: ", "out of range");
    static const char *const rules[][2] = {
        {"'mithril'", "mithril"},
        {"{ 'glod', below(y, 0) }", "nearest is gold"},
        {"{ 'gold' }", "rule 1"},
        {"{ 'gold', below(y, 0), below(x, 0) }", "all()"},
        {"{ 'gold', y == 0 }", "=="},
        {"'gold', below(y, 0)", "its own braces"},
        {"'rock', { 'gold', below(y, 0) }", "must come last"},
    };
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        char *recipe = text_format("return { solid = y, materials = {\n%s,\n} } -- %s", rules[i][0],
                                   rules[i][0]);
        assert_refused(recipe, "r.lua:2: ", rules[i][1]);
        free(recipe);
    }
    assert_refused("return { solid = y,\nmaterials = { gold = y } }", "r.lua:2: ", "no keys");
    assert_refused("return { solid = y,\nmaterials = { { y, 'gold' } } }", "r.lua:2: ", "rule 1");
}

TEST(a_recipe_cannot_reach_the_system)
{
    run("for _, name in ipairs{ 'io', 'os', 'debug', 'package', 'load', 'loadfile', 'dofile',"
        "  'collectgarbage' } do assert(rawget(_G, name) == nil) end "
        "assert(not string.dump and not ('').dump and not string.pack and not math.pow)" FLAT);
    assert_refused("os.time()", "r.lua:1: ", "has no os");
    assert_refused("require 'os'", "r.lua:1: ", "os.lua");
    assert_refused("require '../r'", "r.lua:1: ", "recipe's folder");
    assert_refused("require '/r'", "r.lua:1: ", "recipe's folder");
    assert_refused("require '.r'", "r.lua:1: ", "recipe's folder");
    assert_refused("heightmap{ file = 'a/../../m.r16' }", "r.lua:1: ", "recipe's folder");
    assert_refused("heightmap{ file = '..\\\\m.r16' }", "r.lua:1: ", "recipe's folder");
    assert_refused("heightmap{ file = '.*/m.r16' }", "r.lua:1: ", "recipe's folder");
    assert_refused("\x1bLua", "r.lua: ", "binary");
}

TEST(nothing_differs_between_runs)
{
    run("assert(tostring({}) == 'table' and tostring(print) == 'function')"
        "assert(('%s %s %%p'):format(y, {}) == 'expression table %p')"
        "assert(tostring(setmetatable({}, { __tostring = function() return 'a' end })) == "
        "'a')" FLAT);
    assert_refused("string.format('%10p', 'a')", "r.lua:1: ", "addresses");
    assert_refused("setmetatable({}, { __gc = print })", "r.lua:1: ", "__gc");
    assert_refused("setmetatable({}, { __mode = 'v' })", "r.lua:1: ", "__mode");
    assert_refused("pairs{ [{}] = 1 }", "r.lua:1: ", "no order");
}

TEST(pairs_and_next_go_in_key_order)
{
    run("local t = { 1, 1, b = 1, a = 1, B = 1, [true] = 1, [false] = 1, [1.5] = 1, [-3] = 1 }\n"
        "local function keys(...) local s = '' for k in ... do s = s .. ' ' .. tostring(k) end\n"
        "  return s end\n"
        "assert(keys(pairs(t)) == ' -3 1 1.5 2 B a b false true')\n"
        "assert(keys(next, t) == keys(pairs(t)))\n"
        "t.aa = 1 assert(keys(next, t) == ' -3 1 1.5 2 B a aa b false true')\n"
        "for k in pairs(t) do assert(k ~= 'b') t.b = nil end\n"
        "for k in next, t do t[k] = nil end assert(next(t) == nil)\n"
        "for i = 1, 50000 do t['k' .. i] = i end\n"
        "local last, sum = '', 0\n"
        "for k, v in next, t do assert(k > last) last, sum = k, sum + v end\n"
        "assert(sum == 50000 * 50001 // 2)" FLAT);
}

TEST(sorting_keeps_ties_in_order)
{
    run("for _, n in ipairs{ 0, 1, 2, 3, 1000 } do\n"
        "  local t = {} for i = 1, n do t[i] = { math.random(5), i } end\n"
        "  table.sort(t, function(a, b) return a[1] < b[1] end) assert(#t == n)\n"
        "  for i = 2, n do assert(t[i - 1][1] * n + t[i - 1][2] < t[i][1] * n + t[i][2]) end\n"
        "end\n"
        "local t = { 'b', 'c', 'a' } table.sort(t) assert(table.concat(t) == 'abc')" FLAT);
}

/* glibc 2.36 rounds this power the other way. */
TEST(a_power_is_correctly_rounded_when_compiled_and_when_run)
{
    run("assert(224 ^ 0.9 == 0x1.04c470fe665e6p+7)\n"
        "local base = tonumber('224') assert(base ^ 0.9 == 0x1.04c470fe665e6p+7)\n"
        "assert(math.log(8, 2) == 3 and math.log(1000, 10) == 3 and math.atan(1) == math.pi / "
        "4)" FLAT);
}

TEST(random_numbers_follow_the_seed)
{
    run("local first, seen = math.random(), {}\n"
        "for _ = 1, 200 do seen[math.random(-1, 1)] = true assert(math.random() < 1) end\n"
        "assert(seen[-1] and seen[0] and seen[1] and not seen[2] and not seen[-2])\n"
        "math.randomseed(7) local seventh = math.random() assert(seventh ~= first)\n"
        "math.randomseed() assert(math.random() == first)\n"
        "math.randomseed(7.0) assert(math.random() == seventh)" FLAT);
    write_text("r.lua", "error(math.random(0) .. '')");
    Error errors[2];
    for (int seed = 0; seed < 2; seed++) {
        Config config;
        assert_false(load_saved(&config, seed, &errors[seed]));
        config_free(&config);
    }
    assert_string_not_equal(errors[0].message, errors[1].message);
}

TEST(functions_of_numbers_give_numbers)
{
    run("assert(math.type(max(1, 3, 2)) == 'integer' and min(4, 2.5) == 2.5 and abs(-2) == 2)\n"
        "assert(clamp(5, 0, 1) == 1 and mix(2, 4, 0.25) == 2.5 and smoothstep(0, 2, 1) == 0.5)\n"
        "assert(sqrt(-1) == 0 and curve(1, { {0, 0}, {4, 2} }) == 0.5 and below(1, 3) == -2)\n"
        "assert(above(1, 3) == 2 and all(-1, 2) == 2 and any(-1, 2) == -1 and min() == math.huge)\n"
        "for i = 1, 510000 do abs(i) end\n"
        "assert(not pcall(clamp, y, 1, 0)) return { solid = 1 }");
}

TEST(modules_and_maps_load_once_and_are_listed)
{
    mkdir(scratch_path("parts").text, 0700);
    write_text("parts/real.lua", "count = count + 1 return { top = 3 }");
    assert_int_equal(symlink("real.lua", scratch_path("parts/hill.lua").text), 0);
    write_map("parts/a.r16");
    Config config = load(
        "count = 0 assert(require 'parts.hill' == require 'parts/hill' and count == 1)\n"
        "local function map(x) return heightmap{ file = 'parts/a.r16', origin = {x, 0} } end\n"
        "for _ = 1, 100 do map(1000000.25) end return { solid = y - map(1000000.25) - map(0) }");
    assert_int_equal(recipe_facts(config.world.field.source).heightmaps, 2);
    assert_near(config.world.map.bounds.min.x, 1000000.25, 0);
    const char *const files[] = {"r.ini", "r.lua", "parts/hill.lua", "parts/a.r16"};
    assert_int_equal(BUFFER_COUNT(&config.files, char *), COUNT_OF(files));
    for (size_t i = 0; i < COUNT_OF(files); i++)
        assert_string_equal(BUFFER_ITEMS(&config.files, char *)[i], scratch_path(files[i]).text);
    config_free(&config);

    write_text("parts/real.lua", "\n\nreturn y < 0");
    assert_refused("require 'parts.hill'", "parts/hill.lua:3: ", "below()");
    write_text("parts/real.lua", "require 'parts.hill'");
    assert_refused("require 'parts.hill'", "parts/hill.lua:1: ", "requires itself");
}

TEST(a_recipe_may_be_saved_as_windows_saves_it)
{
    const char *plain = "-- Hills\nreturn { solid = y - 2 }";
    assert_same(plain, "\xef\xbb\xbf-- Hills\r\nreturn { solid = y - 2 }\r\n");
    assert_same(plain, "#!/usr/bin/lua\nreturn { solid = y - 2 }");
    uint16_t wide[64] = {0xfeff};
    for (size_t i = 0; plain[i]; i++)
        wide[i + 1] = (uint16_t)plain[i];
    Config config;
    Error error;
    scratch_write("r.lua", wide, 2 * (strlen(plain) + 1));
    EXPECT(load_saved(&config, 1, &error), "%s", error.message);
    config_free(&config);
    scratch_write("r.lua", wide + 1, 2 * strlen(plain));
    assert_false(load_saved(&config, 1, &error));
    assert_contains(error.message, "save the file as UTF-8");
    config_free(&config);
}

TEST(a_recipe_is_refused_past_its_limits_on_size)
{
    assert_refused("\npcall(string.rep, 'x', 1 << 29)" FLAT, "r.lua:2: ", "256 MiB");
    assert_refused("local function f() return f() + 1 end f()", "r.lua:1: ", "stack overflow");
    assert_refused("for i = 1, 1e9 do local _ = y + i end", "r.lua:1: ", "500000 expressions");
    assert_refused("local s = y for i = 1, 5000 do s = abs(s - 1) end\nreturn { solid = s }",
                   "r.lua:1: ", "4096");
    assert_refused("local m = {} for i = 1, 256 do m[i] = { 'gold', y } end\n"
                   "return { solid = y, materials = m }",
                   "r.lua:2: ", "255 material rules");
    write_map("m.r16");
    assert_refused("for i = 1, 33 do heightmap{ file = 'm.r16', spacing = i } end",
                   "r.lua:1: ", "32 heightmaps");
}

TEST(a_world_knows_its_recipe_by_its_expressions)
{
    assert_same(
        "return { solid = min(x * z + y, abs(x), 3, sphere{center={0,0,0}, radius=2}) }",
        "local unused, ball = x - 9, sphere{ radius = 2.0, center = {0, -0.0, 0} }\n"
        "return { solid = min(ball, math.huge, abs(x), y + z * x, 3), materials = {'ROCK'} }");
    assert_same("return { solid = y ^ 2 + x ^ 0.5 + z ^ -1 }",
                "return { solid = y * y + sqrt(x) + 1 / z }");
    assert_same("return { solid = noise2{ wavelength = 9, warp = { y, x } } }",
                "return { solid = noise2{ wavelength = 9, warp = { y, 5, x } } }");
}

TEST(a_changed_recipe_is_blamed_on_the_line_that_changed)
{
    static const char *const lines[][2] = {
        {"local a = 8 * noise2{ wavelength = 90 }", "local a = 9 * noise2{ wavelength = 90 }"},
        {"local b = noise3{ wavelength = 9 }", "local b = noise3{ wavelength = 9, seed = 1 }"},
        {"local c = x - 1000000.25", "local c = x - 1000000.2500000002"},
        {"local p = {} for i = 1, 60 do p[i] = {i, i / 7} end local d = curve(z, p)",
         "local p = {} for i = 1, 60 do p[i] = {i, i / 7} end p[60][2] = 0 local d = curve(z, p)"},
        {"local e = sphere{center={0,0,0}, radius=8}",
         "local e = sphere{center={0,0,0}, radius=9}"},
        {"return { solid = min(y + a + b + c + d, e),", "return { solid = y + a + b + c + d,"},
        {"ground = y,", "ground = y + a,"},
        {"materials = { { 'gold', below(depth, 2) },",
         "materials = { { 'sand', below(depth, 2) },"},
        {"'dirt' } }", "'snow' } }"},
    };
    for (size_t changed = 0; changed < COUNT_OF(lines); changed++) {
        Buffer recipes[2] = {0};
        for (size_t i = 0; i < COUNT_OF(lines); i++) {
            buffer_printf(&recipes[0], "%s\n", lines[i][0]);
            buffer_printf(&recipes[1], "%s\n", lines[i][i == changed]);
        }
        REQUIRE(buffer_append(&recipes[0], "", 1) && buffer_append(&recipes[1], "", 1));
        const Error error = compare((char *)recipes[0].data, (char *)recipes[1].data);
        char place[64];
        snprintf(place, sizeof place, "r.lua:%zu: the recipe now has", changed + 1);
        assert_contains(error.message, place);
        buffer_free(&recipes[0]);
        buffer_free(&recipes[1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_mistake_in_an_expression_gives_its_line_and_cause),
        cmocka_unit_test(a_mistake_in_the_returned_table_gives_its_line_and_cause),
        cmocka_unit_test(a_recipe_cannot_reach_the_system),
        cmocka_unit_test(nothing_differs_between_runs),
        cmocka_unit_test(pairs_and_next_go_in_key_order),
        cmocka_unit_test(sorting_keeps_ties_in_order),
        cmocka_unit_test(a_power_is_correctly_rounded_when_compiled_and_when_run),
        cmocka_unit_test(random_numbers_follow_the_seed),
        cmocka_unit_test(functions_of_numbers_give_numbers),
        cmocka_unit_test(modules_and_maps_load_once_and_are_listed),
        cmocka_unit_test(a_recipe_may_be_saved_as_windows_saves_it),
        cmocka_unit_test(a_recipe_is_refused_past_its_limits_on_size),
        cmocka_unit_test(a_world_knows_its_recipe_by_its_expressions),
        cmocka_unit_test(a_changed_recipe_is_blamed_on_the_line_that_changed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
