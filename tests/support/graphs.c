#include "support/graphs.h"

#include <stdio.h>

enum {
    POOL = 64
};

/* Nodes are drawn from those made so far, so many have several users. */
typedef struct Builder {
    Graph *graph;
    Random random;
    NodeId pool[POOL];
    int count;
} Builder;

NodeId random_map(Graph *graph, Random *random)
{
    Raster raster = {0};
    Error error;
    REQUIRE(raster_allocate(&raster, 20, 20, &error));
    for (size_t i = 0; i < raster_pixel_count(&raster); i++)
        raster.pixels[i] = (float)random_int(random, -12, 12);
    Heightmap *map =
        heightmap_create(&raster, (HeightmapPlace){{-90, -90}, {9, 9}}, graph->cell_size, &error);
    char identity[32];
    snprintf(identity, sizeof identity, "%d", random_int(random, 0, 1 << 30));
    REQUIRE(map);
    return graph_heightmap(graph, map, identity);
}

NodeId random_shape(Graph *graph, Random *random, double spread)
{
    ShapeSpec spec = SHAPE_DEFAULTS;
    spec.kind = shape_kinds[random_int(random, 0, 3)];
    spec.given = spec.kind->required | spec.kind->optional;
    const Vec3 center = random_in_cube(random, spread);
    for (ShapeKey key = 0; key < SHAPE_KEY_COUNT; key++) {
        const bool is_point = key == SHAPE_CENTER || key == SHAPE_FROM || key == SHAPE_TO;
        for (int i = 0; i < shape_key_sizes[key] && spec.given >> key & 1; i++)
            spec.numbers[key][i] = (is_point ? center.at[i] : 0) + random_between(random, 1, 15);
    }
    return graph_shape(graph, &spec);
}

static NodeId constant(Builder *builder)
{
    Random *random = &builder->random;
    const bool is_whole = random_int(random, 0, 1);
    if (random_int(random, 0, 15) == 0) /* as floats, these are 0 and 1 */
        return graph_constant(builder->graph, is_whole ? 1e-60 : 1 + 1e-12);
    return graph_constant(builder->graph,
                          is_whole ? random_int(random, -2, 2) : random_between(random, -30, 30));
}

static NodeId any(Builder *builder)
{
    Random *random = &builder->random;
    const int way = random_int(random, 0, 5);
    if (way == 0)
        return constant(builder);
    return builder
        ->pool[random_int(random, way < 3 ? 0 : MAX(builder->count - 3, 0), builder->count - 1)];
}

static NodeId flat(Builder *builder)
{
    for (int tries = 0; tries < 8; tries++) {
        const NodeId id = any(builder);
        if (!(graph_node(builder->graph, id)->uses & (USES_Y | USES_SURFACE)))
            return id;
    }
    return builder->pool[0];
}

static NodeId noise(Builder *builder)
{
    Random *random = &builder->random;
    const int kind = random_int(random, 0, 5);
    NoiseSpec spec = {.wavelength = random_between(random, 3, 30)};
    spec.wavelength *= random_int(random, 1, 30);
    spec.vertical_wavelength = spec.wavelength * random_between(random, 0.3, 1);
    spec.gain = random_between(random, 0.2, 0.8);
    spec.seed = random_int(random, 0, 9);
    spec.octaves = random_int(random, 1, 5);
    spec.is_ridged = random_int(random, 0, 3) == 0;
    NodeId warp[3] = {0};
    const int warping = random_int(random, 0, 3);
    for (int axis = 0; axis < 3; axis++) {
        if (warping >= 2 && random_int(random, 0, 2))
            warp[axis] = warping == 2 ? flat(builder) : any(builder);
    }
    const NodeId unit =
        graph_noise(builder->graph, OPCODE_NOISE2 + (kind < 4 ? kind : kind - 4), spec, warp);
    return graph_binary(builder->graph, OPCODE_MULTIPLY, unit, constant(builder));
}

static NodeId curve(Builder *builder)
{
    Random *random = &builder->random;
    Curve made = {.count = random_int(random, 2, 6)};
    double in = random_between(random, -30, 0);
    for (int i = 0; i < made.count; i++) {
        in += random_between(random, 0.5, 15);
        made.points[i] = (struct CurvePoint){in, random_int(random, -2, 2) * 7.3};
    }
    return graph_curve(builder->graph, any(builder), &made);
}

/* Joins shapes to a node in one of the ways that make a group, or in one that must not. */
static NodeId shapes(Builder *builder)
{
    Graph *graph = builder->graph;
    Random *random = &builder->random;
    const Opcode chain = OPCODE_MIN + random_int(random, 0, 1);
    const int path = random_int(random, 0, 5);
    const NodeId other = path == 5 ? constant(builder) : any(builder);
    NodeId result = random_int(random, 0, 2) ? any(builder) : random_shape(graph, random, 60);
    for (int count = random_int(random, 1, 12); count > 0; count--) {
        NodeId term = random_shape(graph, random, 60);
        if (random_int(random, 0, 5) == 0)
            term = graph_binary(graph, OPCODE_MIN, term, random_shape(graph, random, 60));
        if (path == 2)
            term = graph_binary(graph, OPCODE_SUBTRACT, other, term);
        else if (path > 2)
            term = graph_binary(graph, OPCODE_ADD + path - 3, term, other);
        const bool is_negated = (chain == OPCODE_MAX) == (random_int(random, 0, 7) > 0);
        result = graph_binary(graph, chain, result,
                              is_negated ? graph_unary(graph, OPCODE_NEGATE, term) : term);
    }
    return result;
}

static NodeId expression(Builder *builder)
{
    Graph *graph = builder->graph;
    Random *random = &builder->random;
    const NodeId a = any(builder);
    const NodeId b = any(builder);
    const int choice = random_int(random, 0, 19);
    if (choice < 7)
        return graph_binary(graph, OPCODE_ADD + random_int(random, 0, 5), a, b);
    if (choice < 10)
        return graph_unary(graph, OPCODE_NEGATE + random_int(random, 0, 4), a);
    if (choice < 15)
        return noise(builder);
    if (choice < 17)
        return graph_mix(graph, a, b, graph_unary(graph, OPCODE_EASE, any(builder)));
    return choice == 17   ? curve(builder)
           : choice == 18 ? shapes(builder)
                          : random_map(graph, random);
}

static NodeId grow(Builder *builder, int count)
{
    while (count-- > 0) {
        const NodeId made = expression(builder);
        builder->pool[builder->count++] = made;
    }
    return builder->pool[builder->count - 1];
}

Source *random_recipe(uint64_t seed, double cell_size, Simd simd)
{
    Builder builder = {graph_create(cell_size, seed), .random = {seed}};
    Graph *graph = builder.graph;
    Random *random = &builder.random;
    REQUIRE(graph);
    for (; builder.count < 3; builder.count++)
        builder.pool[builder.count] = graph_coordinate(graph, builder.count);
    RecipeRoots roots = {.otherwise = 9};
    roots.ground = graph_binary(graph, OPCODE_SUBTRACT, builder.pool[1],
                                grow(&builder, random_int(random, 1, 10)));
    builder.pool[builder.count++] = roots.ground;
    const NodeId more = grow(&builder, random_int(random, 1, 10));
    roots.solid = graph_binary(
        graph, (Opcode[]){OPCODE_ADD, OPCODE_MIN, OPCODE_MAX}[random_int(random, 0, 2)],
        roots.ground, more);
    roots.ground = random_int(random, 0, 2) ? roots.ground : roots.solid;

    const NodeId slope = graph_slope(graph, flat(&builder));
    builder.pool[builder.count++] =
        graph_binary(graph, OPCODE_SUBTRACT, slope, graph_constant(graph, 30));
    builder.pool[builder.count++] = graph_depth(graph);
    for (int count = random_int(random, 0, 4); count > 0; count--) {
        const NodeId value = grow(&builder, random_int(random, 0, 3));
        roots.rules[roots.rule_count++] = (MaterialRule){
            graph_binary(graph, OPCODE_SUBTRACT, value, constant(&builder)), (uint8_t)count};
    }
    Error error;
    Source *source = recipe_create(graph, &roots, simd, &error);
    EXPECT(source || strstr(error.message, "could pass") || strstr(error.message, "overflow") ||
               strstr(error.message, "too large"),
           "%s", error.message);
    return source;
}
