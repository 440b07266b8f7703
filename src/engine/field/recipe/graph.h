/* A recipe's expressions, as a graph of nodes. Each node gives a number at every point in space.
 * Lengths are metres.
 *
 * Equal expressions share one node, and constants are folded. What a graph means is part of a
 * stored world's format, so neither the folding nor any opcode's values may ever change.
 *
 * The first failure is kept in `error`, and later calls then return ZERO_NODE. A graph belongs to
 * one thread until recipe_create() takes it. */
#pragma once

#include "base/buffer.h"
#include "engine/field/heightmap.h"

enum {
    MAX_GRAPH_NODES = 500000,
    MAX_OCTAVES = 16,
    MAX_CURVE_POINTS = 64,
    MAX_OPERANDS = 3,
};

#define LEAST_WAVELENGTH 0.01
#define MOST_GAIN 4.0

/* An index into a graph's nodes. A node's operands come before it. */
typedef uint32_t NodeId;

#define ZERO_NODE ((NodeId)0) /* the constant 0, which also stands for an absent operand */

typedef enum Opcode {
    OPCODE_CONSTANT,
    OPCODE_X, /* a coordinate, plus the node's `number` */
    OPCODE_Y,
    OPCODE_Z,

    OPCODE_ADD,
    OPCODE_SUBTRACT,
    OPCODE_MULTIPLY,
    OPCODE_DIVIDE, /* by zero gives 0, and a quotient stays within ±MOST_QUOTIENT */
    OPCODE_MIN,
    OPCODE_MAX,

    OPCODE_NEGATE,
    OPCODE_ABS,
    OPCODE_SQRT, /* of a negative gives 0 */
    OPCODE_SQUARE,
    OPCODE_EASE, /* smoothstep from 0 to 1 */
    OPCODE_CURVE,

    /* The operands of these are the warp along x, y and z. */
    OPCODE_NOISE2,
    OPCODE_NOISE3,
    OPCODE_CELL_VALUE,
    OPCODE_CELL_BORDER,

    OPCODE_HEIGHTMAP,
    OPCODE_SHAPE,
    OPCODE_NEAREST, /* the lesser of its operand and some shapes' distances; only tape.c makes it */

    OPCODE_DEPTH,
    OPCODE_SLOPE,
    OPCODE_COUNT
} Opcode;

/* What a node's value depends on, through any of its operands. */
enum {
    USES_COLUMN = 1, /* x or z */
    USES_Y = 2,
    USES_SURFACE = 4, /* `depth` or a slope, which only material rules have */
    USES_CELLS = 8,   /* a cell's value, which jumps at the cell's border */
};

/* A hash must see the same bytes for equal settings, so this has no padding. */
typedef struct NoiseSpec {
    double wavelength, vertical_wavelength;
    double gain;
    int64_t seed;
    int32_t octaves;
    int32_t is_ridged;
} NoiseSpec;

/* Straight lines between its points, and level beyond them. `in` rises. */
typedef struct Curve {
    int64_t count;
    struct CurvePoint {
        double in, out;
    } points[MAX_CURVE_POINTS];
} Curve;

typedef struct GraphShape {
    ShapeSpec spec;
    Shape shape;
} GraphShape;

typedef struct GraphMap {
    Heightmap *map;
    char identity[320]; /* equal for maps with equal heights in the same place */
} GraphMap;

/* Where in a recipe a node was first made, for errors. */
typedef struct Origin {
    const char *file; /* from graph_keep_name() */
    int line;
} Origin;

typedef struct GraphNode {
    Opcode opcode;
    unsigned uses;
    NodeId operands[MAX_OPERANDS];
    double number;
    void *data;    /* owned: a NoiseSpec, Curve, GraphShape or GraphMap, by the opcode */
    uint64_t hash; /* of the whole expression, whatever the order in which it was built */
    Origin origin;
} GraphNode;

typedef struct Graph {
    double cell_size;
    uint64_t seed;
    Origin origin; /* the caller's; each new node gets it */
    Error error;

    Buffer nodes; /* of GraphNode */
    NodeId *slots;
    size_t slot_count;
    Buffer names; /* of char *, owned */
} Graph;

/* Returns NULL when out of memory. graph_destroy() accepts NULL. */
Graph *graph_create(double cell_size, uint64_t seed);
void graph_destroy(Graph *graph);

static inline bool graph_ok(const Graph *graph)
{
    return graph->error.code == ERROR_NONE;
}

static inline size_t graph_size(const Graph *graph)
{
    return BUFFER_COUNT(&graph->nodes, GraphNode);
}

/* It lasts until the next node is made. */
static inline const GraphNode *graph_node(const Graph *graph, NodeId id)
{
    return &BUFFER_ITEMS(&graph->nodes, GraphNode)[id];
}

/* Returns a copy that lasts as long as the graph. */
const char *graph_keep_name(Graph *graph, const char *file);

/* An infinite number may only go into a minimum or maximum that it leaves unchanged. */
NodeId graph_constant(Graph *graph, double number);
NodeId graph_coordinate(Graph *graph, int axis);

/* These take the opcodes from ADD to MAX, and from NEGATE to EASE. */
NodeId graph_binary(Graph *graph, Opcode opcode, NodeId a, NodeId b);
NodeId graph_unary(Graph *graph, Opcode opcode, NodeId a);

NodeId graph_clamp(Graph *graph, NodeId value, NodeId low, NodeId high);
NodeId graph_mix(Graph *graph, NodeId a, NodeId b, NodeId t);
NodeId graph_smoothstep(Graph *graph, NodeId low, NodeId high, NodeId value);
NodeId graph_curve(Graph *graph, NodeId value, const Curve *curve);

/* It takes the opcodes from NOISE2 to CELL_BORDER. Only NOISE3 reads the vertical wavelength and
 * the warp along y. Cells read neither the octaves, the gain nor `is_ridged`. */
NodeId graph_noise(Graph *graph, Opcode opcode, NoiseSpec spec, const NodeId warp[3]);

/* Takes the map, even on failure. */
NodeId graph_heightmap(Graph *graph, Heightmap *map, const char *identity);

/* The signed distance. The spec's op, material and blend are ignored. */
NodeId graph_shape(Graph *graph, const ShapeSpec *spec);

NodeId graph_depth(Graph *graph);
NodeId graph_slope(Graph *graph, NodeId height);

/* Returns the node that equals this one, adding it if there is none, without folding. It takes
 * `node.data`, of which `data_hash` must be a hash. */
NodeId graph_intern(Graph *graph, GraphNode node, uint64_t data_hash);
