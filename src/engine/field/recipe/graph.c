/* Stores a graph's nodes, each once. expressions.c decides which nodes to make. */
#include "engine/field/recipe/graph.h"

#include <stdlib.h>
#include <xxhash.h>

enum {
    FIRST_SLOTS = 256
};

static void free_data(GraphNode *node)
{
    if (node->opcode == OPCODE_HEIGHTMAP && node->data)
        heightmap_destroy(((GraphMap *)node->data)->map);
    free(node->data);
}

Graph *graph_create(double cell_size, uint64_t seed)
{
    Graph *graph = malloc(sizeof *graph);
    if (!graph)
        return NULL;
    *graph = (Graph){cell_size, seed, .origin.file = "recipe"};
    graph_constant(graph, 0);
    if (graph_ok(graph))
        return graph;
    graph_destroy(graph);
    return NULL;
}

void graph_destroy(Graph *graph)
{
    if (!graph)
        return;
    for (size_t i = 0; i < graph_size(graph); i++)
        free_data(&BUFFER_ITEMS(&graph->nodes, GraphNode)[i]);
    for (size_t i = 0; i < BUFFER_COUNT(&graph->names, char *); i++)
        free(BUFFER_ITEMS(&graph->names, char *)[i]);
    buffer_free(&graph->nodes);
    buffer_free(&graph->names);
    free(graph->slots);
    free(graph);
}

const char *graph_keep_name(Graph *graph, const char *file)
{
    for (size_t i = BUFFER_COUNT(&graph->names, char *); i-- > 0;) {
        if (strcmp(BUFFER_ITEMS(&graph->names, char *)[i], file) == 0)
            return BUFFER_ITEMS(&graph->names, char *)[i];
    }
    char *copy = strdup(file);
    if (copy && BUFFER_PUSH(&graph->names, copy))
        return copy;
    free(copy);
    error_no_memory(&graph->error);
    return "";
}

/* A slot holds 1 + a node's id, or 0. Returns the hash's slot, or the empty one where it belongs.
 */
static NodeId *probe(const Graph *graph, uint64_t hash)
{
    size_t at = hash % graph->slot_count;
    while (graph->slots[at] && graph_node(graph, graph->slots[at] - 1)->hash != hash)
        at = (at + 1) % graph->slot_count;
    return &graph->slots[at];
}

static bool make_room(Graph *graph)
{
    if (2 * graph_size(graph) < graph->slot_count)
        return true;
    const size_t count = MAX(2 * graph->slot_count, FIRST_SLOTS);
    NodeId *slots = calloc(count, sizeof *slots);
    if (!slots)
        return error_no_memory(&graph->error);
    free(graph->slots);
    graph->slots = slots;
    graph->slot_count = count;
    for (NodeId id = 0; id < graph_size(graph); id++)
        *probe(graph, graph_node(graph, id)->hash) = id + 1;
    return true;
}

static bool is_commutative(Opcode opcode)
{
    return opcode == OPCODE_ADD || opcode == OPCODE_MULTIPLY || opcode == OPCODE_MIN ||
           opcode == OPCODE_MAX;
}

static void complete(const Graph *graph, GraphNode *node, uint64_t data_hash)
{
    NodeId *operands = node->operands;
    if (is_commutative(node->opcode) &&
        graph_node(graph, operands[0])->hash > graph_node(graph, operands[1])->hash) {
        const NodeId first = operands[0];
        operands[0] = operands[1];
        operands[1] = first;
    }
    node->number += 0.0; /* −0 is 0 */
    uint64_t parts[3 + MAX_OPERANDS] = {node->opcode, data_hash};
    memcpy(&parts[2], &node->number, sizeof node->number);
    for (int i = 0; i < MAX_OPERANDS; i++) {
        parts[3 + i] = operands[i] ? graph_node(graph, operands[i])->hash : 0;
        node->uses |= operands[i] ? graph_node(graph, operands[i])->uses : 0;
    }
    node->hash = XXH3_64bits(parts, sizeof parts);
    node->origin = graph->origin;
}

NodeId graph_intern(Graph *graph, GraphNode node, uint64_t data_hash)
{
    NodeId *slot = NULL;
    if (graph_ok(graph) && make_room(graph)) {
        complete(graph, &node, data_hash);
        slot = probe(graph, node.hash);
    }
    if (slot && !*slot) {
        if (graph_size(graph) >= MAX_GRAPH_NODES)
            error_set(&graph->error, ERROR_TOO_LARGE, "a recipe may make %d expressions",
                      MAX_GRAPH_NODES);
        else if (!BUFFER_PUSH(&graph->nodes, node))
            error_no_memory(&graph->error);
        else
            return (*slot = (NodeId)graph_size(graph)) - 1;
    }
    free_data(&node);
    return slot && *slot ? *slot - 1 : ZERO_NODE;
}
