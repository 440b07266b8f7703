/* Gathers the shapes under a chain of minima or maxima into groups, each with a hierarchy, so that
 * a shape costs only where it is. No value changes by a bit. One thread uses this at start-up. */
#pragma once

#include "engine/field/recipe/recipe.h"

/* A copy of a graph's nodes, with the same ids and more. It borrows their data. The `data` of an
 * OPCODE_NEAREST is a Buffer of `const Shape *`, which it owns. */
typedef struct GroupedGraph {
    Buffer nodes; /* of GraphNode */
} GroupedGraph;

/* `order` is from recipe_list_nodes(). Call grouped_graph_free() in either case. */
bool group_shapes(const Graph *graph, const RecipeRoots *roots, const Buffer *order,
                  GroupedGraph *grouped);
void grouped_graph_free(GroupedGraph *grouped);
