#include <png.h>
#include <unistd.h>

#include "engine/field/heightmap.h"
#include "support/layout.h"

enum {
    SIDE = 121,
    VOID = INT16_MIN,
};

#define HEIGHTMAP "[world]\nsource = heightmap\n[heightmap]\n"

static int16_t tile[SIDE][SIDE];

static void fill_tile_with_hills(void)
{
    Random random = random_seeded(1);
    for (int row = 0; row < SIDE; row++) {
        for (int column = 0; column < SIDE; column++) {
            tile[row][column] = (int16_t)(700 * sin(column / 9.0) * cos(row / 14.0) + 600 +
                                          random_int(&random, 0, 20));
        }
    }
}

static Path write_tile(const char *name)
{
    static uint8_t bytes[SIDE][SIDE][2];
    for (int row = 0; row < SIDE; row++) {
        for (int column = 0; column < SIDE; column++) {
            bytes[row][column][0] = (uint8_t)((uint16_t)tile[row][column] >> 8);
            bytes[row][column][1] = (uint8_t)tile[row][column];
        }
    }
    return scratch_write(name, bytes, sizeof bytes);
}

/* Writes a map that rises from 0 to full scale along x. */
static Path write_ramp(const char *name, uint32_t format)
{
    static uint16_t pixels[4 * 256 * 3];
    for (size_t i = 0; i < COUNT_OF(pixels); i++)
        pixels[i] = (uint16_t)(i % 256 * 257);
    Path path = scratch_path(name);
    png_image image = {.version = PNG_IMAGE_VERSION, .width = 256, .height = 4, .format = format};
    REQUIRE(png_image_write_to_file(&image, path.text, 0, pixels, 0, NULL));
    return path;
}

TEST(the_surface_passes_through_every_pixel_and_goes_on_past_the_border)
{
    fill_tile_with_hills();
    write_tile("N10E020.hgt");
    TestWorld *world =
        test_world(HEIGHTMAP "file = N10E020.hgt\nspacing = 30 20\norigin = -600 40\n");
    Random random = random_seeded(2);
    for (int round = 0; round < 60; round++) {
        int row = random_int(&random, -20, SIDE + 20);
        int column = random_int(&random, -20, SIDE + 20);
        assert_near(test_ground(world, -600 + 30 * column, 40 + 20 * row),
                    tile[CLAMP(row, 0, SIDE - 1)][CLAMP(column, 0, SIDE - 1)], 0.005);
    }
    Layout layout = layout_around((ChunkKey){6, {1, 0, 1}});
    layout_split_randomly(&layout, world, &random, 6);
    assert_layout_sealed(&layout, world);
    layout_free(&layout);
    test_world_free(world);
}

TEST(bounds_hold_the_spline_at_every_scale)
{
    Random random = random_seeded(3);
    for (int i = 0; i < SIDE * SIDE; i++)
        tile[i / SIDE][i % SIDE] = (int16_t)(random_int(&random, 0, 1) * 1000);
    write_tile("rough.hgt");
    TestWorld *world = test_world(HEIGHTMAP "file = rough.hgt\nspacing = 7.3\n");
    const Source *source = world->config.world.field.source;
    for (int round = 0; round < 2000; round++) {
        int lod = random_int(&random, 0, 6);
        Grid grid = {
            lod,
            {random_int(&random, -50, 900) >> lod, 0, random_int(&random, -50, 900) >> lod},
            {random_int(&random, 1, 20), 1, random_int(&random, 1, 20)}};
        samples_lay_out(world->reader.scratch->samples, grid);
        Range truth = source->sample_columns(source, world->reader.scratch->samples);
        Range bounds = source->bounds(source, grid_box(&grid));
        assert_true(bounds.min <= truth.min && bounds.max >= truth.max);
    }
    test_world_free(world);
}

TEST(voids_are_filled_from_their_surroundings_and_counted)
{
    size_t expected = 0;
    for (int row = 0; row < SIDE; row++) {
        for (int column = 0; column < SIDE; column++) {
            bool is_void = hypot(row - 50, column - 70) < 25 || (row == 3 && column == 4);
            tile[row][column] = (int16_t)(is_void ? VOID : 10 * column + 3 * row);
            expected += is_void;
        }
    }
    Path path = write_tile("S05W070.HGT");
    Raster raster;
    size_t count;
    Error error;
    REQUIRE(raster_read(path.text, &(RasterOptions){0}, &raster, &(RasterKey){0}, &error));
    REQUIRE(raster_fill_voids(&raster, &count, &error));
    assert_int_equal(count, expected);
    for (int row = 0; row < SIDE; row++) {
        for (int column = 0; column < SIDE; column++)
            assert_near(raster_row(&raster, row)[column], 10 * column + 3 * row, 5);
    }
    assert_near(raster.spacing[1], 926.6, 0.1);
    assert_near(raster.spacing[0], 926.6 * cos(4.5 * M_PI / 180), 0.1);
    raster_free(&raster);
}

TEST(a_16_bit_png_ramp_is_a_straight_slope)
{
    write_ramp("ramp.png", PNG_FORMAT_LINEAR_Y);
    TestWorld *world =
        test_world(HEIGHTMAP "file = ramp.png\nspacing = 4\nmin_height = -10\nmax_height = 92\n");
    for (int x = 0; x <= 1020; x += 17)
        assert_near(test_ground(world, x + 0.0, 5), -10 + x / 10.0, 0.003);
    test_world_free(world);
}

static void assert_refused(Path path, const char *cause)
{
    Raster raster;
    Error error;
    assert_false(raster_read(path.text, &(RasterOptions){.heights = {0, 1}}, &raster,
                             &(RasterKey){0}, &error));
    assert_contains(error.message, path.text);
    assert_contains(error.message, cause);
}

TEST(a_bad_file_is_refused_with_its_cause)
{
    assert_refused(scratch_path("missing.hgt"), "No such file");
    assert_refused(scratch_write("N00E000.hgt", "123456", 6), "cut short");
    assert_refused(write_tile("nameless.hgt"), "spacing");
    assert_refused(scratch_write("map.bmp", "BM", 2), ".png");
    assert_refused(scratch_write("text.png", "not an image", 12), "not a PNG");
    assert_refused(write_ramp("colour.png", PNG_FORMAT_LINEAR_RGB), "colour");
    Path cut = write_ramp("cut.png", PNG_FORMAT_LINEAR_Y);
    REQUIRE(truncate(cut.text, 120) == 0);
    assert_refused(cut, "cut short");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_surface_passes_through_every_pixel_and_goes_on_past_the_border),
        cmocka_unit_test(bounds_hold_the_spline_at_every_scale),
        cmocka_unit_test(voids_are_filled_from_their_surroundings_and_counted),
        cmocka_unit_test(a_16_bit_png_ramp_is_a_straight_slope),
        cmocka_unit_test(a_bad_file_is_refused_with_its_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
