#include "support/world.h"

static void assert_refused(const char *text, const char *line, const char *cause)
{
    Path path = scratch_write("bad.ini", text, strlen(text));
    Config config;
    Error error;
    EXPECT(!config_load(&config, &(Flags){.config = path.text}, &error), "accepted:\n%s", text);
    config_free(&config);
    assert_contains(error.message, path.text);
    assert_contains(error.message, line);
    assert_contains(error.message, cause);
}

TEST(an_error_gives_the_file_the_line_and_the_cause)
{
    assert_refused("[world]\n\nsorce = plane\n", ":3:", "nearest is source");
    assert_refused("; hi\n[nosie]\n", ":2:", "nearest is [noise]");
    assert_refused("[shape]\n", ":1:", "[shape.NAME]");
    assert_refused("seed = 1\n", ":1:", "before any [section]");
    assert_refused("[noise]\nseed\n", ":2:", "key = value");
    assert_refused("[noise\nseed = 1\n", ":1:", "[section]");
    assert_refused("[noise]\nseed =\n", ":2:", "no value");
    assert_refused("[noise]\nseed = 1\nSeed = 2\n", ":3:", "line 2");
    assert_refused("[noise]\n[world]\n[noise]\n", ":3:", "repeated");
    assert_refused("[noise]\nseed = 1.5\n", ":2:", "whole number");
    assert_refused("[noise]\ncaves = maybe\n", ":2:", "true");
    assert_refused("[noise]\namplitude = 1,5\n", ":2:", "decimal comma");
    assert_refused("[world]\nsource = perlin\n", ":2:", "noise, heightmap, plane, recipe or empty");
    assert_refused("[world]\ntransition_width = 0.6\n", ":2:", "0 to 0.5");
    assert_refused("[world]\ncell_size = 0\n", ":2:", "cell_size");
    assert_refused("[plane]\nheight = 2\n", ":2:", "source = plane");
    assert_refused("[server]\ncache = lots\n", ":2:", "cache");
    assert_refused("[server]\nlisten = 7373\n", ":2:", "HOST:PORT");
    assert_refused("[server]\nworkers = 0\n", ":2:", "workers");
    assert_refused("[world]\nsource = heightmap\n", "", "needs a file");
    assert_refused("[world]\nsource = heightmap\n[heightmap]\nfile = no.png\n", ":4:", "no.png");
    assert_refused("[world]\nsource = heightmap\n[heightmap]\nspacing = 1,5\n",
                   ":4:", "decimal comma");
}

TEST(a_bad_shape_names_its_key)
{
    assert_refused("\n[shape.a]\n", ":2:", "kind");
    assert_refused("[shape.a]\nkind = cone\n", ":2:", "sphere, box, capsule or cylinder");
    assert_refused("[shape.a]\nkind = sphere\ncenter = 0 0 0\n", ":1:", "needs radius");
    assert_refused("[shape.a]\nkind = sphere\ncenter = 0 0\n", ":3:", "3 numbers");
    assert_refused(SPHERE("0 0 0", -1), ":4:", "radius must be above 0");
    assert_refused(SPHERE("0 0 0", 1) "half_size = 1 1 1\n", ":5:", "no half_size");
    assert_refused(SPHERE("0 0 0", 1) "material = rok\n", ":5:", "nearest is rock");
    assert_refused(SPHERE("0 0 0", 1) "op = paint\n", ":5:", "needs a material");
    assert_refused(SPHERE("0 0 0", 1) "op = paint\nmaterial = sand\nblend = 1\n",
                   ":7:", "no blend");
    assert_refused("[shape.a]\nkind = cylinder\nfrom = 1 1 1\nto = 1 1 1\nradius = 1\n",
                   ":1:", "differ");
}

TEST(a_bad_material_is_refused)
{
    assert_refused("[material.gold]\n", ":1:", "needs an id");
    assert_refused("[material.gold]\nid = 15\n", ":2:", "16 to 255");
    assert_refused("[material.rock]\nid = 16\n", ":1:", "built in");
    assert_refused("[material.grass]\ncolor = 0 300 0\n", ":2:", "0 to 255");
    assert_refused("[material.fool's gold]\nid = 16\n", ":1:", "letters");
    assert_refused("[material.a]\nid = 16\n[material.b]\nid = 16\n", ":4:", "taken by a");
    assert_refused("[material.a]\nid = 16\ncolor = 0.5 0.5 0.5\n", ":3:", "0 to 255");
}

static uint64_t digest_of(const char *text)
{
    TestWorld *world = test_world("%s", text);
    uint64_t digest = test_item(world, (ChunkKey){1, {0, -1, 0}}, 1)->digest;
    test_world_free(world);
    return digest;
}

TEST(a_file_as_people_type_it_gives_the_same_world)
{
    uint64_t clean = digest_of("[noise]\nseed = 9\ncaves = false\n" SPHERE("1 2 3", 20));
    assert_int_not_equal(clean, digest_of("[noise]\nseed = 9\n" SPHERE("1 2 3", 20)));
    assert_int_equal(clean,
                     digest_of("\xef\xbb\xbf[Noise] ; hills\r\n\tSEED: 9  # lucky\r\n"
                               "    caves=No\r\n\r\n  [ shape.Ball ]\r\nkind = \"Sphere\"\r\n"
                               "center = 1, 2, 3 ; up\r\nradius = 2e1"));
}

TEST(flags_override_the_file_and_paths_start_at_its_folder)
{
    const char text[] = "[server]\nlisten = a:1\nworkers = 3\ncache = 1.5 GiB\ndata = here\n";
    Path path = scratch_write("flags.ini", text, strlen(text));
    Config config;
    Error error;
    REQUIRE(config_load(&config, &(Flags){.config = path.text, .workers = "5"}, &error));
    assert_string_equal(config.server.listen.host, "a");
    assert_int_equal(config.server.workers, 5);
    assert_int_equal(config.server.cache_bytes, 1536 * MIB);
    assert_string_equal(config.server.data, scratch_path("here").text);
    config_free(&config);

    path = scratch_write("bare.ini", "", 0);
    REQUIRE(config_load(&config, &(Flags){.config = path.text, .listen = "b:2"}, &error));
    assert_string_equal(config.server.listen.port, "2");
    assert_string_equal(config.server.data, scratch_path("bare.data").text);
    config_free(&config);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_error_gives_the_file_the_line_and_the_cause),
        cmocka_unit_test(a_bad_shape_names_its_key),
        cmocka_unit_test(a_bad_material_is_refused),
        cmocka_unit_test(a_file_as_people_type_it_gives_the_same_world),
        cmocka_unit_test(flags_override_the_file_and_paths_start_at_its_folder),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
