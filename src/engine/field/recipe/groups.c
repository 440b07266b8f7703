/* A chain's terms need not be bare shapes. min(a + n, b + n) equals min(a, b) + n, in floats too,
 * and the same holds for any monotonic path from a term down to its shape. Terms with the same path
 * make one group. */
#include "engine/field/recipe/groups.h"

#include <stdlib.h>
#include <xxhash.h>

enum {
    LONGEST_PATH = 8
};

typedef struct Usage {
    uint32_t count;
    bool is_in_chain;    /* its one user has its opcode */
    bool leads_to_shape; /* by a path that nothing else uses */
} Usage;

typedef struct Term {
    NodeId top, leaf;
    uint64_t path; /* a hash, or 0 if the term can join no group */
} Term;

typedef struct Grouper {
    Buffer *nodes;
    Usage *usages; /* of the nodes that the graph had */
    Buffer terms, stack;
    bool failed;
} Grouper;

static GraphNode *node_at(const Grouper *grouper, NodeId id)
{
    return &BUFFER_ITEMS(grouper->nodes, GraphNode)[id];
}

static NodeId add(Grouper *grouper, GraphNode node)
{
    for (int i = 0; i < MAX_OPERANDS; i++)
        node.uses |= node_at(grouper, node.operands[i])->uses;
    return BUFFER_PUSH(grouper->nodes, node) ? (NodeId)BUFFER_COUNT(grouper->nodes, GraphNode) - 1
                                             : ZERO_NODE;
}

static bool is_leaf(const GraphNode *node)
{
    return node->opcode == OPCODE_SHAPE || (node->opcode == OPCODE_NEAREST && !node->operands[0]);
}

/* Returns the operand through which a node leads to a shape, or −1. */
static int way_down(const Grouper *grouper, const GraphNode *node)
{
    const bool scales = node->opcode == OPCODE_MULTIPLY;
    if (!scales && node->opcode != OPCODE_ADD && node->opcode != OPCODE_SUBTRACT &&
        node->opcode != OPCODE_NEGATE)
        return -1;
    for (int i = 0; i < 2; i++) {
        if (grouper->usages[node->operands[i]].leads_to_shape &&
            (!scales || node_at(grouper, node->operands[!i])->opcode == OPCODE_CONSTANT))
            return i;
    }
    return -1;
}

/* The lesser of two shapes must give the lesser term under a minimum, and the greater under a
 * maximum. */
static Term trace(const Grouper *grouper, NodeId top, Opcode chain)
{
    Term term = {top, top, 1};
    bool rises = true;
    for (int length = 0; grouper->usages[top].leads_to_shape && length < LONGEST_PATH; length++) {
        const GraphNode *node = node_at(grouper, term.leaf);
        if (is_leaf(node))
            return rises == (chain == OPCODE_MIN) ? term : (Term){.top = top};
        const int way = way_down(grouper, node);
        const bool is_subtracted = node->opcode == OPCODE_SUBTRACT && way == 1;
        const NodeId other = node->operands[!way];
        rises ^= is_subtracted || node->opcode == OPCODE_NEGATE ||
                 (node->opcode == OPCODE_MULTIPLY && node_at(grouper, other)->number < 0);
        const uint64_t step[] = {term.path, node->opcode, is_subtracted, other};
        term = (Term){top, node->operands[way], XXH3_64bits(step, sizeof step) | 2};
    }
    return (Term){.top = top};
}

static int by_path(const void *a, const void *b)
{
    const Term *first = a;
    const Term *second = b;
    if (first->path != second->path)
        return first->path < second->path ? -1 : 1;
    return (first->top > second->top) - (first->top < second->top);
}

/* Lists a chain's terms by path, and returns whether any two share one. */
static bool list_terms(Grouper *grouper, NodeId chain)
{
    Buffer *stack = &grouper->stack;
    grouper->terms.size = 0;
    for (BUFFER_PUSH(stack, chain); stack->size > 0;) {
        stack->size -= sizeof(NodeId);
        const NodeId id = BUFFER_ITEMS(stack, NodeId)[BUFFER_COUNT(stack, NodeId)];
        if (id == chain || grouper->usages[id].is_in_chain) {
            buffer_append(stack, node_at(grouper, id)->operands, 2 * sizeof(NodeId));
        } else {
            const Term term = trace(grouper, id, node_at(grouper, chain)->opcode);
            BUFFER_PUSH(&grouper->terms, term);
        }
    }
    Term *terms = BUFFER_ITEMS(&grouper->terms, Term);
    const size_t count = BUFFER_COUNT(&grouper->terms, Term);
    if (count > 0)
        qsort(terms, count, sizeof *terms, by_path);
    for (size_t i = 1; i < count; i++) {
        if (terms[i].path && terms[i].path == terms[i - 1].path)
            return true;
    }
    return false;
}

static NodeId add_nearest(Grouper *grouper, const Term *terms, size_t count, NodeId limit)
{
    Buffer *shapes = calloc(1, sizeof *shapes);
    const GraphNode node = {OPCODE_NEAREST,
                            USES_COLUMN | USES_Y,
                            {limit},
                            .data = shapes,
                            .origin = node_at(grouper, terms->leaf)->origin};
    const NodeId id = shapes ? add(grouper, node) : ZERO_NODE;
    if (!id) {
        free(shapes);
        grouper->failed = true;
        return ZERO_NODE;
    }
    for (size_t i = 0; i < count; i++) {
        const GraphNode *leaf = node_at(grouper, terms[i].leaf);
        if (leaf->opcode == OPCODE_SHAPE) {
            const Shape *shape = &((const GraphShape *)leaf->data)->shape;
            buffer_append(shapes, &shape, sizeof(Shape *));
        } else {
            Buffer *inner = leaf->data;
            buffer_append(shapes, inner->data, inner->size);
            buffer_free(inner);
        }
    }
    grouper->failed |= shapes->failed;
    return id;
}

/* Copies the path down from a node, with another leaf. */
static NodeId copy_path(Grouper *grouper, NodeId from, NodeId leaf)
{
    GraphNode node = *node_at(grouper, from);
    if (is_leaf(&node))
        return leaf;
    NodeId *next = &node.operands[way_down(grouper, &node)];
    *next = copy_path(grouper, *next, leaf);
    return add(grouper, node);
}

static NodeId add_like(Grouper *grouper, NodeId chain, Opcode opcode, NodeId a, NodeId b)
{
    return add(grouper,
               (GraphNode){opcode, .operands = {a, b}, .origin = node_at(grouper, chain)->origin});
}

/* Returns the chain's result over `rest` and these terms. `rest` is 0 if there is none. */
static NodeId join(Grouper *grouper, NodeId chain, NodeId rest, const Term *terms, size_t count)
{
    const Opcode opcode = node_at(grouper, chain)->opcode;
    const GraphNode top = *node_at(grouper, terms->top);
    /* With the rest as its limit, a search ends at once where no shape matters. */
    if (count > 1 && rest && terms->top == terms->leaf)
        return add_nearest(grouper, terms, count, rest);
    if (count > 1 && rest && top.opcode == OPCODE_NEGATE && top.operands[0] == terms->leaf) {
        const NodeId limit = add_like(grouper, chain, OPCODE_NEGATE, rest, 0);
        return add_like(grouper, chain, OPCODE_NEGATE, add_nearest(grouper, terms, count, limit),
                        0);
    }
    NodeId term = terms->top;
    if (count > 1)
        term = copy_path(grouper, term, add_nearest(grouper, terms, count, 0));
    else if (term == ZERO_NODE)
        term = add(grouper, *node_at(grouper, ZERO_NODE));
    return rest ? add_like(grouper, chain, opcode, rest, term) : term;
}

static void regroup(Grouper *grouper, NodeId chain)
{
    const Term *terms = BUFFER_ITEMS(&grouper->terms, Term);
    const size_t count = BUFFER_COUNT(&grouper->terms, Term);
    NodeId result = 0;
    for (size_t first = 0, end; first < count; first = end) {
        for (end = first + 1;
             end < count && terms[first].path && terms[end].path == terms[first].path;)
            end++;
        result = join(grouper, chain, result, terms + first, end - first);
    }
    /* The result is a new node, which moves into the chain's place. */
    *node_at(grouper, chain) = *node_at(grouper, result);
    node_at(grouper, result)->data = NULL;
}

static void count_uses(Grouper *grouper, const RecipeRoots *roots, const Buffer *order)
{
    Usage *usages = grouper->usages;
    usages[roots->solid].count++;
    usages[roots->ground].count++;
    for (size_t i = 0; i < roots->rule_count; i++)
        usages[roots->rules[i].condition].count++;
    for (size_t i = 0; i < BUFFER_COUNT(order, NodeId); i++) {
        const GraphNode *node = node_at(grouper, BUFFER_ITEMS(order, NodeId)[i]);
        const bool is_link = node->opcode == OPCODE_MIN || node->opcode == OPCODE_MAX;
        for (const NodeId *each = node->operands; each < node->operands + MAX_OPERANDS; each++) {
            usages[*each].is_in_chain = ++usages[*each].count == 1 && is_link &&
                                        node_at(grouper, *each)->opcode == node->opcode;
        }
    }
}

bool group_shapes(const Graph *graph, const RecipeRoots *roots, const Buffer *order,
                  GroupedGraph *grouped)
{
    *grouped = (GroupedGraph){0};
    Grouper grouper = {&grouped->nodes, .usages = calloc(graph_size(graph), sizeof(Usage))};
    bool ok = grouper.usages && buffer_append(grouper.nodes, graph->nodes.data, graph->nodes.size);
    if (ok)
        count_uses(&grouper, roots, order);
    for (size_t i = 0; ok && i < BUFFER_COUNT(order, NodeId); i++) {
        const NodeId id = BUFFER_ITEMS(order, NodeId)[i];
        Usage *usage = &grouper.usages[id];
        const Opcode opcode = node_at(&grouper, id)->opcode;
        const bool is_chain = opcode == OPCODE_MIN || opcode == OPCODE_MAX;
        if (is_chain && !usage->is_in_chain && list_terms(&grouper, id))
            regroup(&grouper, id);
        const GraphNode *node = node_at(&grouper, id);
        usage->leads_to_shape =
            opcode == OPCODE_SHAPE ||
            (usage->count == 1 && (is_chain ? is_leaf(node) : way_down(&grouper, node) >= 0));
        ok = !(grouper.failed || grouper.terms.failed || grouper.stack.failed ||
               grouper.nodes->failed);
    }
    free(grouper.usages);
    buffer_free(&grouper.terms);
    buffer_free(&grouper.stack);
    return ok;
}

void grouped_graph_free(GroupedGraph *grouped)
{
    for (size_t i = 0; i < BUFFER_COUNT(&grouped->nodes, GraphNode); i++) {
        const GraphNode *node = &BUFFER_ITEMS(&grouped->nodes, GraphNode)[i];
        if (node->opcode == OPCODE_NEAREST && node->data) {
            buffer_free(node->data);
            free(node->data);
        }
    }
    buffer_free(&grouped->nodes);
}
