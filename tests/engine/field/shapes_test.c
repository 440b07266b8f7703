/* A field must give what a plain loop over all of its shapes does, to the bit. */
#include <stdlib.h>

#include "support/world.h"

enum {
    ROUNDS = 24,
    SPREAD = 60,
};

static void print_vector(Buffer *text, const char *key, Vec3 vector)
{
    buffer_printf(text, "%s = %g %g %g\n", key, vector.x, vector.y, vector.z);
}

static void print_shape(Buffer *text, Random *random, const char *op, double size, double blend)
{
    const ShapeKind *kind = shape_kinds[random_int(random, 0, 3)];
    Vec3 center = random_in_cube(random, SPREAD);
    if (random_int(random, 0, 3) == 0)
        center = vec3(round(center.x), round(center.y), round(center.z));
    buffer_printf(text, "[shape.%zu]\nop = %s\nkind = %s\nblend = %g\nmaterial = %s\n", text->size,
                  op, kind->name, blend,
                  (char *[]){"sand", "snow", "dirt"}[random_int(random, 0, 2)]);
    if (shape_kind_takes(kind, SHAPE_CENTER)) {
        print_vector(text, "center", center);
    } else {
        print_vector(text, "from", center);
        print_vector(text, "to", vec3_add(center, random_in_cube(random, 2 * size)));
    }
    if (shape_kind_takes(kind, SHAPE_RADIUS))
        buffer_printf(text, "radius = %g\n", size);
    else
        print_vector(text, "half_size", vec3(size, ceil(size), size / 2));
    if (shape_kind_takes(kind, SHAPE_ROTATION) && random_int(random, 0, 1))
        buffer_printf(text, "rotation = 0.3 %g 0.1 1\n", random_between(random, -2, 2));
}

/* The rounds differ in their source, and in how many of the shapes there are, add and blend. */
static TestWorld *random_world(Random *random, int round)
{
    static const char *const sources[] = {"", PLANE_WORLD(20), EMPTY_WORLD};
    Buffer text = {0};
    buffer_printf(&text, "%s", sources[round % 3]);
    const int adding = random_int(random, 0, 4);
    const int blending = random_int(random, 0, 4);
    for (int left = (int[]){3, 30, 150, 400}[round % 4]; left > 0; left--) {
        const bool is_large = random_int(random, 0, 40) == 0;
        const double size = random_between(random, 0.3, is_large ? 50 : 6);
        const double blend = random_int(random, 0, 3) < blending ? random_between(random, 0, 7) : 0;
        if (random_int(random, 0, 100) == 0)
            print_shape(&text, random, "intersect", 100, blend);
        else if (random_int(random, 0, 9) == 0)
            print_shape(&text, random, "paint", 2 * size, 0);
        else
            print_shape(&text, random, random_int(random, 0, 3) < adding ? "add" : "subtract", size,
                        blend);
    }
    TestWorld *world = test_world("%.*s", (int)text.size, (const char *)text.data);
    buffer_free(&text);
    return world;
}

/* Some grids are as flat and wide as a chunk's face. */
static Grid random_grid(Random *random)
{
    Grid grid = {.lod = (int[]){0, 0, 0, 1, 2, 3, 4}[random_int(random, 0, 6)]};
    const int long_axis = random_int(random, 0, 5);
    for (int axis = 0; axis < 3; axis++) {
        grid.size[axis] = axis == long_axis ? 67 : random_int(random, 2, long_axis < 3 ? 7 : 16);
        grid.origin[axis] = (random_int(random, -SPREAD, SPREAD) >> grid.lod) - grid.size[axis] / 2;
    }
    return grid;
}

static float plain_value(const Field *field, Vec3 point, float value)
{
    for (const Shape *shape = field->shapes; shape < field->shapes + field->shape_count; shape++) {
        if (shape->op != OP_PAINT)
            value = (float)shape_combine(shape, value, shape_lattice_distance(shape, point));
    }
    return value;
}

/* Returns -1 on the very edge of paint, which the tests of the daemon cover. */
static int plain_material(const Field *field, Vec3 point, double value, int material,
                          double (*distance_of)(const Shape *, Vec3))
{
    for (const Shape *shape = field->shapes; shape < field->shapes + field->shape_count; shape++) {
        const double distance = distance_of(shape, point);
        if (shape->op == OP_PAINT) {
            material = fabs(distance) < 0.005 ? -1 : distance < 0 ? shape->material : material;
        } else {
            material = shape_gives_material(shape, value, distance) ? shape->material : material;
            value = shape_combine(shape, value, distance);
        }
    }
    return material;
}

static bool is_end(const Samples *samples, const float *values, const int32_t at[3])
{
    const int32_t index = samples_index_of(samples, at);
    const Extent points = grid_extent(samples->grid);
    bool changes = false;
    for (int axis = 0; axis < 3; axis++) {
        const int32_t step = samples->stride[axis];
        changes |= at[axis] > points.min[axis] && (values[index - step] < 0) != (values[index] < 0);
        changes |= at[axis] < points.max[axis] && (values[index + step] < 0) != (values[index] < 0);
    }
    return changes;
}

static bool is_by_surface(const Samples *samples, const float *values, const int32_t at[3])
{
    bool is_near = false;
    for (int side = 0; side < 6; side++) {
        int32_t next[3] = {at[0], at[1], at[2]};
        next[side / 2] += side % 2 * 2 - 1;
        is_near |= extent_holds(grid_extent(samples->grid), next) && is_end(samples, values, next);
    }
    return is_near;
}

static void check_values(const Field *field, Samples *samples, Grid grid)
{
    static float plain[GRID_MAX_POINTS];
    const Fill fills[] = {field_classify(field, grid_box(&grid)),
                          field_sample_columns(field, grid, samples)};
    field_fill(field, samples, COVER_ALL);
    EXTENT_EACH (at, grid_extent(grid)) {
        const int32_t i = samples_index_of(samples, at);
        const Vec3 point = vec3_scale(vec3(at[0], at[1], at[2]), 1 << grid.lod);
        plain[i] = plain_value(field, point, samples->natural[i]);
        EXPECT(samples->value[i] == plain[i], "%a is not %a", samples->value[i], plain[i]);
        const Fill wrong = plain[i] < 0 ? FILL_AIR : FILL_SOLID;
        EXPECT(fills[0] != wrong && fills[1] != wrong,
               "%g at %g %g %g is in a box of fill %d or %d", plain[i], point.x, point.y, point.z,
               fills[0], fills[1]);
    }
    field_sample_columns(field, grid, samples);
    field_fill(field, samples, COVER_SURFACE);
    EXTENT_EACH (at, grid_extent(grid)) {
        const int32_t i = samples_index_of(samples, at);
        REQUIRE((samples->value[i] < 0) == (plain[i] < 0));
        REQUIRE(samples->value[i] == plain[i] || !is_by_surface(samples, plain, at));
    }
}

static void check_materials(const Field *field, const Samples *samples, Random *random)
{
    enum {
        COUNT = 200
    };
    Edge edges[COUNT];
    float fractions[COUNT];
    uint8_t natural[COUNT], materials[COUNT];
    for (int i = 0; i < COUNT; i++) {
        for (int axis = 0; axis < 3; axis++)
            edges[i].at[axis] = (uint8_t)random_int(random, 0, samples->grid.size[axis] - 2);
        edges[i].axis = (uint8_t)random_int(random, 0, 2);
        fractions[i] = i % 2 ? (float)random_between(random, 0, 1) : 0;
    }
    field->source->materials(field->source, samples, (EdgePoints){edges, fractions, COUNT},
                             natural);
    field_materials(field, samples, edges, fractions, COUNT, materials);
    for (int i = 0; i < COUNT; i++) {
        const Edge edge = edges[i];
        Vec3 point = grid_point(&samples->grid, edge.at[0], edge.at[1], edge.at[2]);
        point.at[edge.axis] += (double)fractions[i] * (1 << samples->grid.lod);
        const double value = samples_along_edge(samples, samples->natural, edge, fractions[i]);
        const int plain = plain_material(field, point, value, natural[i], shape_lattice_distance);
        REQUIRE(plain < 0 || materials[i] == plain);
    }
}

TEST(grids_are_those_of_the_plain_loop)
{
    Random random = random_seeded(1);
    for (int round = 0; round < ROUNDS; round++) {
        TestWorld *world = random_world(&random, round);
        for (int i = 0; i < 12; i++) {
            Samples *samples = world->reader.scratch->samples;
            check_values(&world->config.world.field, samples, random_grid(&random));
            check_materials(&world->config.world.field, samples, &random);
        }
        test_world_free(world);
    }
}

static void check_point(const Field *field, const Buffer *gathered, Vec3 point)
{
    const Source *source = field->source;
    const double natural = source->distance_bound(source, point, vec3(0, 1, 0)).value;
    const int material =
        plain_material(field, point, natural, source->material_at(source, point), shape_distance);
    REQUIRE(material < 0 || field_material_at(field, point) == material);

    float value = (float)natural;
    for (size_t i = 0; i < BUFFER_COUNT(gathered, Shape *); i++) {
        const Shape *shape = BUFFER_ITEMS(gathered, const Shape *)[i];
        value = (float)shape_combine(shape, value, shape_lattice_distance(shape, point));
    }
    REQUIRE(value == plain_value(field, point, (float)natural));
}

TEST(points_are_those_of_the_plain_loop)
{
    Random random = random_seeded(2);
    Buffer gathered = {0};
    for (int round = 0; round < ROUNDS; round++) {
        TestWorld *world = random_world(&random, round);
        const Field *field = &world->config.world.field;
        for (int i = 0; i < 300; i++) {
            const Vec3 point = random_in_cube(&random, i % 8 ? SPREAD : 10 * SPREAD);
            const Box box = box_around(point, vec3_add(point, random_in_cube(&random, i % 30)));
            field_gather(field, box, &gathered);
            check_point(field, &gathered, point);
        }
        test_world_free(world);
    }
    buffer_free(&gathered);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(grids_are_those_of_the_plain_loop),
        cmocka_unit_test(points_are_those_of_the_plain_loop),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
