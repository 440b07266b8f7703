/* The `recipe` source, whose values and materials come from a graph of expressions. It is
 * immutable, so any thread may use it. */
#pragma once

#include "engine/field/recipe/graph.h"

enum {
    MAX_RULES = 255,
    MAX_INSTRUCTIONS = 4096, /* the expressions that are used, with a group of shapes as one */
    MAX_RECIPE_OCTAVES = 1024,
};

/* It holds where its condition is negative. */
typedef struct MaterialRule {
    NodeId condition;
    uint8_t material;
} MaterialRule;

/* What a recipe returns. */
typedef struct RecipeRoots {
    NodeId solid, ground;
    MaterialRule rules[MAX_RULES]; /* the first that holds gives the material */
    size_t rule_count;
    uint8_t otherwise;
} RecipeRoots;

typedef struct RecipeFacts {
    size_t instructions, octaves, shapes, heightmaps;

    /* `solid` is multiplied by the first, so that it changes by about 1 in a metre. `ground` is
     * multiplied by the second to give `depth`. Both are measured from the graph. */
    double solid_scale, depth_scale;
} RecipeFacts;

/* Takes the graph, even on failure. An error starts with a file and line where it has one. */
Source *recipe_create(Graph *graph, const RecipeRoots *roots, Simd simd, Error *error);

/* These require a source that recipe_create() made. */
RecipeFacts recipe_facts(const Source *source);
const Graph *recipe_graph(const Source *source);

/* For tests and benchmarks: makes the source compute every instruction at every point. */
void recipe_stop_pruning(Source *source);

/* Lists, as NodeId, the nodes that the roots depend on, each after its operands. The order depends
 * only on the expressions, and not on how they were built. False when out of memory. */
bool recipe_list_nodes(const Graph *graph, const RecipeRoots *roots, Buffer *order);
