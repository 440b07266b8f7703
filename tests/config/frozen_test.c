/* Stored edits lie on a recipe's values, so those may never change. Each line of the fixture has a
 * hash of a recipe's samples and materials, a hash of its stored form, and the recipe.
 *
 * To add a line, give it hashes of 0 and run this with --write after the fixture's path. */
#include <inttypes.h>
#include <stdio.h>
#include <xxhash.h>

#include "support/world.h"

enum {
    SIDE = 20,
    POINTS = SIDE * SIDE * SIDE
};

static const char *fixture;
static bool writes;

static uint64_t hash_grid(const Field *field, Samples *samples, Grid grid, uint64_t hash)
{
    static Edge edges[POINTS];
    static uint8_t materials[POINTS];
    field_sample_columns(field, grid_grow(grid, 1), samples);
    field_fill(field, samples, COVER_ALL);
    for (int i = 0; i < POINTS; i++) {
        edges[i] = (Edge){{1 + i % SIDE, 1 + i / SIDE / SIDE, 1 + i / SIDE % SIDE}, i % 3};
        samples->fractions[i] = i % 2 ? 0.375F : 0;
    }
    field_materials(field, samples, edges, samples->fractions, POINTS, materials);
    for (int y = 0; y < SIDE + 2; y++) {
        hash = XXH3_64bits_withSeed(samples->value + samples_index(samples, 0, y, 0),
                                    sizeof(float[SIDE + 2][SIDE + 2]), hash);
    }
    return XXH3_64bits_withSeed(materials, sizeof materials, hash);
}

static void hash_world(const char *settings, uint64_t hashes[2])
{
    char text[256];
    snprintf(text, sizeof text, "[recipe]\nfile = frozen.lua\n%s\nsource = recipe\n", settings);
    const Path path = scratch_write("frozen.ini", text, strlen(text));
    Config config;
    Error error;
    EXPECT(config_load(&config, &(Flags){.config = path.text}, &error), "%s", error.message);

    static const Grid grids[] = {{0, {-10, -10, -10}, {SIDE, SIDE, SIDE}},
                                 {3, {-10, -10, -10}, {SIDE, SIDE, SIDE}},
                                 {0, {999990, -10, -70000}, {SIDE, SIDE, SIDE}}};
    const Field *field = &config.world.field;
    Samples *samples = samples_create(field->source->scratch_bytes);
    REQUIRE(samples);
    for (size_t i = 0; i < COUNT_OF(grids); i++)
        hashes[0] = hash_grid(field, samples, grids[i], hashes[0]);
    samples_destroy(samples);

    const Definition *definition = &config.world.definition;
    for (size_t i = 0; i < definition_size(definition); i++) {
        const Setting *setting = &BUFFER_ITEMS(&definition->settings, Setting)[i];
        hashes[1] = XXH3_64bits_withSeed(setting->key, strlen(setting->key), hashes[1]);
        hashes[1] = XXH3_64bits_withSeed(setting->value, strlen(setting->value), hashes[1]);
    }
    config_free(&config);
}

static void hash_recipe(const char *recipe, const char *simd, Buffer *line)
{
    uint64_t hashes[2] = {0};
    scratch_write("frozen.lua", recipe, strlen(recipe));
    for (int i = 0; i < 2; i++) {
        char settings[128];
        snprintf(settings, sizeof settings,
                 "seed = %d\n[server]\nsimd = %s\n[world]\ncell_size = %g", i ? -77 : 1, simd,
                 i ? 0.3 : 1);
        hash_world(settings, hashes);
    }
    buffer_printf(line, "%016" PRIx64 " %016" PRIx64 " %s", hashes[0], hashes[1], recipe);
    REQUIRE(buffer_append(line, "", 1));
    line->size--;
}

TEST(every_operation_keeps_its_bits)
{
    uint16_t pixels[81];
    for (size_t i = 0; i < COUNT_OF(pixels); i++)
        pixels[i] = (uint16_t)(i * i * 7919);
    scratch_write("map.r16", pixels, sizeof pixels);

    FILE *file = fopen(fixture, writes ? "r+" : "r");
    REQUIRE(file);
    Buffer all = {0};
    int count = 0;
    for (char line[1024]; fgets(line, sizeof line, file); count++) {
        const char *recipe = strchr(strchr(line, ' ') + 1, ' ') + 1;
        const size_t start = all.size;
        Buffer portable = {0};
        hash_recipe(recipe, "auto", &all);
        hash_recipe(recipe, "off", &portable);
        assert_string_equal((char *)all.data + start, (char *)portable.data);
        if (!writes)
            assert_string_equal((char *)portable.data, line);
        buffer_free(&portable);
    }
    assert_true(count > 30);
    if (writes) {
        rewind(file);
        assert_int_equal(fwrite(all.data, 1, all.size, file), all.size);
    }
    assert_int_equal(fclose(file), 0);
    buffer_free(&all);
}

int main(int argc, char **argv)
{
    fixture = argv[1];
    writes = argc > 2 && strcmp(argv[2], "--write") == 0;
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_operation_keeps_its_bits)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
