/* Turns each of a recipe's operations into nodes: checks its arguments, and folds what it can. */
#include <stdio.h>
#include <stdlib.h>
#include <xxhash.h>

#include "engine/field/recipe/graph.h"
#include "engine/field/recipe/operations.h"

#define MOST_NUMBER 1e30

#define REFUSE(graph, ...)                                                                         \
    (graph_ok(graph) ? error_set(&(graph)->error, ERROR_BAD_REQUEST, __VA_ARGS__) : (void)0,       \
     ZERO_NODE)

static bool is_constant(const Graph *graph, NodeId id)
{
    return graph_node(graph, id)->opcode == OPCODE_CONSTANT;
}

static double number_of(const Graph *graph, NodeId id)
{
    return graph_node(graph, id)->number;
}

static bool equals(const Graph *graph, NodeId id, double number)
{
    return is_constant(graph, id) && number_of(graph, id) == number;
}

static bool is_coordinate(const Graph *graph, NodeId id)
{
    const Opcode opcode = graph_node(graph, id)->opcode;
    return opcode >= OPCODE_X && opcode <= OPCODE_Z;
}

/* It copies `size` bytes of `data`, which must have no padding. */
static NodeId make(Graph *graph, GraphNode node, const void *data, size_t size)
{
    for (int i = 0; i < MAX_OPERANDS; i++) {
        const double number = number_of(graph, node.operands[i]);
        if (fabs(number) > MOST_NUMBER)
            return REFUSE(graph, "%g is too large for an expression; the limit is %g", number,
                          MOST_NUMBER);
    }
    if (size > 0 && !(node.data = malloc(size))) {
        error_no_memory(&graph->error);
        return ZERO_NODE;
    }
    return graph_intern(graph, node,
                        size > 0 ? XXH3_64bits(memcpy(node.data, data, size), size) : 0);
}

NodeId graph_constant(Graph *graph, double number)
{
    if (isnan(number))
        return REFUSE(graph, "a number here is not a number (nan), as 0/0 gives");
    return graph_intern(graph, (GraphNode){OPCODE_CONSTANT, .number = number}, 0);
}

static NodeId coordinate(Graph *graph, Opcode opcode, double offset)
{
    const unsigned uses = opcode == OPCODE_Y ? USES_Y : USES_COLUMN;
    return graph_intern(graph, (GraphNode){opcode, uses, .number = offset}, 0);
}

NodeId graph_coordinate(Graph *graph, int axis)
{
    return coordinate(graph, OPCODE_X + axis, 0);
}

static double fold_binary(Opcode opcode, double a, double b)
{
    switch (opcode) {
    case OPCODE_ADD:
        return a + b;
    case OPCODE_SUBTRACT:
        return a - b;
    case OPCODE_MULTIPLY:
        return a * b;
    case OPCODE_DIVIDE:
        return b == 0 ? 0 : a / b;
    case OPCODE_MIN:
        return MIN(a, b);
    default:
        return MAX(a, b);
    }
}

static NodeId with_constant(Graph *graph, Opcode opcode, NodeId a, double b)
{
    if (opcode == OPCODE_SUBTRACT || opcode == OPCODE_DIVIDE) {
        b = opcode == OPCODE_SUBTRACT ? -b : fold_binary(opcode, 1, b);
        opcode = opcode == OPCODE_SUBTRACT ? OPCODE_ADD : OPCODE_MULTIPLY;
    }
    const double neutral = opcode == OPCODE_ADD        ? 0
                           : opcode == OPCODE_MULTIPLY ? 1
                           : opcode == OPCODE_MIN      ? INFINITY
                                                       : -INFINITY;
    if (b == neutral)
        return a;
    if (opcode == OPCODE_MULTIPLY && (b == 0 || b == -1))
        return b == 0 ? ZERO_NODE : graph_unary(graph, OPCODE_NEGATE, a);
    /* The sum is taken in doubles, so `x - 1e6` is precise near a million. */
    if (opcode == OPCODE_ADD && is_coordinate(graph, a) && fabs(b) <= MOST_NUMBER)
        return coordinate(graph, graph_node(graph, a)->opcode, number_of(graph, a) + b);
    return make(graph, (GraphNode){opcode, .operands = {a, graph_constant(graph, b)}}, NULL, 0);
}

NodeId graph_binary(Graph *graph, Opcode opcode, NodeId a, NodeId b)
{
    if (is_constant(graph, a) && is_constant(graph, b))
        return graph_constant(graph, fold_binary(opcode, number_of(graph, a), number_of(graph, b)));
    if (is_constant(graph, b))
        return with_constant(graph, opcode, a, number_of(graph, b));
    if (is_constant(graph, a) && opcode != OPCODE_SUBTRACT && opcode != OPCODE_DIVIDE)
        return with_constant(graph, opcode, b, number_of(graph, a));
    if (opcode == OPCODE_SUBTRACT &&
        (equals(graph, a, 0) || (is_constant(graph, a) && is_coordinate(graph, b))))
        return graph_unary(graph, OPCODE_NEGATE, graph_binary(graph, opcode, b, a));
    /* The bounds of a product would allow a square to be negative. */
    if (a == b && opcode == OPCODE_MULTIPLY)
        return graph_unary(graph, OPCODE_SQUARE, a);
    if (a == b && (opcode == OPCODE_MIN || opcode == OPCODE_MAX))
        return a;
    return make(graph, (GraphNode){opcode, .operands = {a, b}}, NULL, 0);
}

static double fold_unary(Opcode opcode, double a)
{
    const double t = CLAMP(a, 0, 1);
    switch (opcode) {
    case OPCODE_NEGATE:
        return -a;
    case OPCODE_ABS:
        return fabs(a);
    case OPCODE_SQRT:
        return sqrt(MAX(a, 0));
    case OPCODE_SQUARE:
        return a * a;
    default:
        return t * t * (3 - 2 * t);
    }
}

NodeId graph_unary(Graph *graph, Opcode opcode, NodeId a)
{
    if (is_constant(graph, a))
        return graph_constant(graph, fold_unary(opcode, number_of(graph, a)));
    if (opcode == OPCODE_NEGATE && graph_node(graph, a)->opcode == OPCODE_NEGATE)
        return graph_node(graph, a)->operands[0];
    return make(graph, (GraphNode){opcode, .operands = {a}}, NULL, 0);
}

NodeId graph_clamp(Graph *graph, NodeId value, NodeId low, NodeId high)
{
    if (is_constant(graph, low) && is_constant(graph, high) &&
        number_of(graph, low) > number_of(graph, high))
        return REFUSE(graph,
                      "clamp(value, low, high) has a low of %g, which is above its high of %g",
                      number_of(graph, low), number_of(graph, high));
    return graph_binary(graph, OPCODE_MIN, graph_binary(graph, OPCODE_MAX, value, low), high);
}

/* In this form a `t` of 0 or 1 gives one side exactly, so the other need not be computed. */
NodeId graph_mix(Graph *graph, NodeId a, NodeId b, NodeId t)
{
    const NodeId rest = graph_binary(graph, OPCODE_SUBTRACT, graph_constant(graph, 1), t);
    const NodeId first = graph_binary(graph, OPCODE_MULTIPLY, a, rest);
    return graph_binary(graph, OPCODE_ADD, first, graph_binary(graph, OPCODE_MULTIPLY, b, t));
}

NodeId graph_smoothstep(Graph *graph, NodeId low, NodeId high, NodeId value)
{
    if (low == high)
        return REFUSE(graph, "smoothstep(low, high, value) needs a low and a high that differ");
    const NodeId past = graph_binary(graph, OPCODE_SUBTRACT, value, low);
    const NodeId width = graph_binary(graph, OPCODE_SUBTRACT, high, low);
    return graph_unary(graph, OPCODE_EASE, graph_binary(graph, OPCODE_DIVIDE, past, width));
}

static double fold_curve(const Curve *curve, double value)
{
    const struct CurvePoint *from = curve->points;
    while (from + 2 < curve->points + curve->count && value >= from[1].in)
        from++;
    const double t = CLAMP((value - from->in) / (from[1].in - from->in), 0, 1);
    return from->out * (1 - t) + from[1].out * t;
}

NodeId graph_curve(Graph *graph, NodeId value, const Curve *curve)
{
    if (curve->count < 2 || curve->count > MAX_CURVE_POINTS)
        return REFUSE(graph, "a curve needs from 2 to %d points", MAX_CURVE_POINTS);
    Curve kept = {.count = curve->count};
    for (int i = 0; i < curve->count; i++) {
        const struct CurvePoint point = curve->points[i];
        if (!(fabs(point.in) <= MOST_QUOTIENT && fabs(point.out) <= MOST_QUOTIENT))
            return REFUSE(graph, "a curve's numbers must be within ±%g", MOST_QUOTIENT);
        if (i > 0 && !((float)point.in > (float)curve->points[i - 1].in + 1e-9F))
            return REFUSE(graph, "a curve's inputs must rise, but point %d has %g after %g", i + 1,
                          point.in, curve->points[i - 1].in);
        kept.points[i] = (struct CurvePoint){point.in + 0.0, point.out + 0.0};
    }
    if (is_constant(graph, value))
        return graph_constant(graph, fold_curve(curve, number_of(graph, value)));
    return make(graph, (GraphNode){OPCODE_CURVE, .operands = {value}}, &kept, sizeof kept);
}

static bool is_wavelength(const Graph *graph, double metres)
{
    return metres >= LEAST_WAVELENGTH && metres <= 4.0 * WORLD_CELLS * graph->cell_size;
}

NodeId graph_noise(Graph *graph, Opcode opcode, NoiseSpec spec, const NodeId warp[3])
{
    const bool is_3d = opcode == OPCODE_NOISE3;
    const bool is_cells = opcode == OPCODE_CELL_VALUE || opcode == OPCODE_CELL_BORDER;
    spec.vertical_wavelength = is_3d ? spec.vertical_wavelength : spec.wavelength;
    if (is_cells)
        spec = (NoiseSpec){spec.wavelength, spec.wavelength, .seed = spec.seed, .octaves = 1};
    if (!is_wavelength(graph, spec.wavelength) || !is_wavelength(graph, spec.vertical_wavelength))
        return REFUSE(graph, "a wavelength must be from %g to %.0f m", LEAST_WAVELENGTH,
                      4.0 * WORLD_CELLS * graph->cell_size);
    if (spec.octaves < 1 || spec.octaves > MAX_OCTAVES)
        return REFUSE(graph, "octaves must be from 1 to %d", MAX_OCTAVES);
    if (!(spec.gain >= 0 && spec.gain <= MOST_GAIN))
        return REFUSE(graph, "gain must be from 0 to %g", MOST_GAIN);
    spec.gain = spec.octaves > 1 ? spec.gain + 0.0 : 0;
    spec.is_ridged = spec.is_ridged != 0;

    const unsigned uses =
        USES_COLUMN | (is_3d ? USES_Y : 0) | (opcode == OPCODE_CELL_VALUE ? USES_CELLS : 0);
    return make(graph,
                (GraphNode){opcode, uses, .operands = {warp[0], is_3d ? warp[1] : 0, warp[2]}},
                &spec, sizeof spec);
}

NodeId graph_heightmap(Graph *graph, Heightmap *map, const char *identity)
{
    GraphMap *data = calloc(1, sizeof *data);
    if (!data) {
        heightmap_destroy(map);
        error_no_memory(&graph->error);
        return ZERO_NODE;
    }
    data->map = map;
    snprintf(data->identity, sizeof data->identity, "%s", identity);
    return graph_intern(graph, (GraphNode){OPCODE_HEIGHTMAP, USES_COLUMN, .data = data},
                        XXH3_64bits(identity, strlen(identity)));
}

NodeId graph_shape(Graph *graph, const ShapeSpec *spec)
{
    GraphShape made = {.spec = {spec->kind, .given = spec->given & ~(1U << SHAPE_BLEND)}};
    for (ShapeKey key = 0; key < SHAPE_KEY_COUNT; key++) {
        for (int i = 0; i < shape_key_sizes[key] && key != SHAPE_BLEND; i++) {
            if (!isfinite(spec->numbers[key][i]))
                return REFUSE(graph, "%s must be finite", shape_key_names[key]);
            made.spec.numbers[key][i] = spec->numbers[key][i] + 0.0;
        }
    }
    ShapeKey culprit;
    if (!graph_ok(graph) ||
        !shape_make(&made.spec, graph->cell_size, &made.shape, &culprit, &graph->error))
        return ZERO_NODE;
    GraphShape *data = malloc(sizeof *data);
    if (!data) {
        error_no_memory(&graph->error);
        return ZERO_NODE;
    }
    *data = made;
    const uint64_t hash =
        XXH3_64bits_withSeed(made.spec.numbers, sizeof made.spec.numbers,
                             XXH3_64bits(spec->kind->name, strlen(spec->kind->name)));
    return graph_intern(graph, (GraphNode){OPCODE_SHAPE, USES_COLUMN | USES_Y, .data = data}, hash);
}

NodeId graph_depth(Graph *graph)
{
    return graph_intern(graph, (GraphNode){OPCODE_DEPTH, .uses = USES_SURFACE}, 0);
}

NodeId graph_slope(Graph *graph, NodeId height)
{
    if (graph_node(graph, height)->uses & (USES_Y | USES_SURFACE))
        return REFUSE(graph,
                      "slope() takes a height, which depends on x and z alone; for the ground "
                      "`y - h`, write slope(h)");
    if (is_constant(graph, height))
        return ZERO_NODE;
    return make(graph, (GraphNode){OPCODE_SLOPE, USES_SURFACE, .operands = {height}}, NULL, 0);
}
