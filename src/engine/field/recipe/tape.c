/* Compiles a graph to a tape. */
#include "engine/field/recipe/tape.h"

#include <stdlib.h>

#include "engine/field/recipe/groups.h"

/* Lists nodes after their operands, each once. A chain may be too long for recursion. */
typedef struct Lister {
    const GraphNode *nodes;
    uint32_t *places; /* for each node, 1 + its place in the order, or 0 */
    Buffer *order;
    Buffer stack;
} Lister;

static void list_from(Lister *lister, NodeId root)
{
    Buffer *stack = &lister->stack;
    for (BUFFER_PUSH(stack, root); stack->size > 0 && !stack->failed;) {
        const NodeId id = BUFFER_ITEMS(stack, NodeId)[BUFFER_COUNT(stack, NodeId) - 1];
        const NodeId *operand = lister->nodes[id].operands;
        const NodeId *end = operand + (id == ZERO_NODE ? 0 : MAX_OPERANDS);
        while (operand < end && lister->places[*operand])
            operand++;
        if (operand < end) {
            BUFFER_PUSH(stack, *operand);
            continue;
        }
        stack->size -= sizeof id;
        if (!lister->places[id] && BUFFER_PUSH(lister->order, id))
            lister->places[id] = (uint32_t)BUFFER_COUNT(lister->order, NodeId);
        stack->failed |= lister->order->failed;
    }
}

/* Returns the places, which the caller frees, or NULL when out of memory. */
static uint32_t *list_nodes(const Buffer *nodes, const RecipeRoots *roots, Buffer *order)
{
    Lister lister = {BUFFER_ITEMS(nodes, GraphNode),
                     calloc(BUFFER_COUNT(nodes, GraphNode), sizeof(uint32_t)), .order = order};
    if (!lister.places)
        return NULL;
    order->size = 0;
    list_from(&lister, ZERO_NODE);
    list_from(&lister, roots->solid);
    list_from(&lister, roots->ground);
    for (size_t i = 0; i < roots->rule_count; i++)
        list_from(&lister, roots->rules[i].condition);
    if (lister.stack.failed) {
        free(lister.places);
        lister.places = NULL;
    }
    buffer_free(&lister.stack);
    return lister.places;
}

bool recipe_list_nodes(const Graph *graph, const RecipeRoots *roots, Buffer *order)
{
    uint32_t *places = list_nodes(&graph->nodes, roots, order);
    const bool ok = places != NULL;
    free(places);
    return ok;
}

static Segments *segments_of(const Curve *curve)
{
    Segments *segments = malloc(sizeof *segments);
    for (int i = 0; segments && i < curve->count; i++) {
        const struct CurvePoint from = curve->points[i];
        const struct CurvePoint to = curve->points[MIN(i + 1, curve->count - 1)];
        const bool is_last = i + 1 == curve->count;
        const float start = (float)from.in;
        const float end = is_last ? INFINITY : (float)to.in;
        const float slope = is_last ? 0 : (float)((to.out - from.out) / (end - start));
        segments->at[i] = (struct Segment){start, end, (float)from.out, slope};
        segments->count = i + 1;
    }
    return segments;
}

static Fractal *fractal_of(Tape *tape, const GraphNode *node, Instruction *instruction)
{
    Fractal *fractal = malloc(sizeof *fractal);
    if (!fractal)
        return NULL;
    *fractal = fractal_make(node->opcode, node->data, tape->graph->seed, tape->graph->cell_size);
    tape->facts.octaves += (size_t)fractal->count;
    instruction->first_stack = (uint16_t)tape->stack_count;
    tape->stack_count += instruction->scope == SCOPE_POINT ? fractal->count : 0;
    return fractal;
}

static ShapeTree *tree_of(Tape *tape, const GraphNode *node)
{
    if (node->opcode == OPCODE_SHAPE) {
        tape->facts.shapes++;
        return shape_tree_create(&(const Shape *){&((const GraphShape *)node->data)->shape}, 1);
    }
    const Buffer *shapes = node->data;
    tape->facts.shapes += BUFFER_COUNT(shapes, Shape *);
    return shape_tree_create(BUFFER_ITEMS(shapes, const Shape *), BUFFER_COUNT(shapes, Shape *));
}

static Scope scope_of(unsigned uses)
{
    if (uses & USES_SURFACE || (uses & USES_COLUMN && uses & USES_Y))
        return SCOPE_POINT;
    return uses & USES_COLUMN ? SCOPE_COLUMN : uses & USES_Y ? SCOPE_HEIGHT : SCOPE_WORLD;
}

/* Returns false when out of memory. */
static bool append(Tape *tape, const GraphNode *node, const uint32_t *places)
{
    Instruction *instruction = &tape->instructions[tape->count++];
    *instruction = (Instruction){node->opcode, scope_of(node->uses),
                                 .jumps = node->uses & USES_CELLS, .number = node->number};
    for (int i = 0; i < MAX_OPERANDS; i++)
        instruction->operands[i] = (Slot)(places[node->operands[i]] - 1);
    if (node->opcode == OPCODE_CURVE) {
        instruction->owned = segments_of(node->data);
    } else if (is_fractal(node->opcode)) {
        instruction->owned = fractal_of(tape, node, instruction);
    } else if (node->opcode == OPCODE_SHAPE || node->opcode == OPCODE_NEAREST) {
        instruction->opcode = OPCODE_NEAREST;
        instruction->owned = tree_of(tape, node);
    } else if (node->opcode == OPCODE_HEIGHTMAP) {
        instruction->map = ((const GraphMap *)node->data)->map;
        tape->facts.heightmaps++;
    }
    return instruction->owned || !node->data;
}

static void find_single_uses(Tape *tape)
{
    int uses[MAX_INSTRUCTIONS] = {0};
    uses[tape->solid] = uses[tape->ground] = 2;
    for (int i = 0; i < tape->rule_count; i++)
        uses[tape->rules[i].condition] = 2;
    for (int i = tape->count - 1; i >= 0; i--) {
        tape->instructions[i].is_used_once = uses[i] == 1;
        for (int j = 0; j < MAX_OPERANDS; j++)
            uses[tape->instructions[i].operands[j]]++;
    }
}

/* Adds an instruction to the epilogue of one that it follows from, if it fits. */
static bool extend_epilogue(Epilogue *epilogue, Opcode opcode, int varying, float constant)
{
    /* Pruning passes over an instruction that changes nothing, so that cannot be counted here. */
    const bool negates = opcode == OPCODE_NEGATE || (opcode == OPCODE_SUBTRACT && varying == 1);
    const bool adds = opcode == OPCODE_ADD && constant != 0;
    const bool multiplies = opcode == OPCODE_MULTIPLY && constant != 1 && epilogue->length == 0;
    if (epilogue->term != 0 || !(negates || adds || multiplies))
        return false;
    epilogue->factor *= opcode == OPCODE_MULTIPLY ? constant : negates ? -1 : 1;
    epilogue->term = opcode == OPCODE_MULTIPLY ? 0 : constant;
    epilogue->length++;
    return true;
}

static void find_epilogues(Tape *tape)
{
    Slot heads[MAX_INSTRUCTIONS]; /* the instruction whose epilogue each is in, or else itself */
    for (Slot slot = 0; slot < tape->count; slot++) {
        Instruction *instruction = &tape->instructions[slot];
        instruction->epilogue = NO_EPILOGUE;
        heads[slot] = slot;
        const int varying = tape->instructions[instruction->operands[0]].opcode == OPCODE_CONSTANT;
        const Slot operand = instruction->operands[varying];
        const Instruction *constant = &tape->instructions[instruction->operands[!varying]];
        Epilogue *epilogue = &tape->instructions[heads[operand]].epilogue;
        if (tape->instructions[operand].is_used_once && constant->opcode == OPCODE_CONSTANT &&
            extend_epilogue(epilogue, instruction->opcode, varying, (float)constant->number))
            heads[slot] = heads[operand];
    }
}

static bool blame(const GraphNode *node, Error *error)
{
    error_prefix(error, "%s:%d: ", node->origin.file, node->origin.line);
    return false;
}

/* `bounds` are over the whole world. */
static bool check_last(const Tape *tape, const GraphNode *node, Bound *bounds, Error *error)
{
    const Slot slot = (Slot)(tape->count - 1);
    bounds[slot] = tape_bound(tape, slot, bounds, box_grow((Box){0}, TAPE_REACH));
    if (!(bounds[slot].low >= -MOST_VALUE && bounds[slot].high <= MOST_VALUE)) {
        error_set(
            error, ERROR_BAD_REQUEST,
            "this value could pass %g somewhere in the world; divide or clamp its parts first",
            MOST_VALUE);
    } else if (slot < tape->grid_count && node->uses & USES_SURFACE) {
        error_set(error, ERROR_BAD_REQUEST,
                  "%s is only for material rules, and not for solid or ground",
                  node->opcode == OPCODE_DEPTH ? "depth" : "slope()");
    } else if (tape->facts.octaves > MAX_RECIPE_OCTAVES) {
        error_set(error, ERROR_TOO_LARGE, "a recipe may use %d octaves of noise",
                  MAX_RECIPE_OCTAVES);
    } else {
        return true;
    }
    return blame(node, error);
}

static bool compile_in_order(Tape *tape, const GraphNode *nodes, const Buffer *order,
                             const uint32_t *places, const RecipeRoots *roots, Error *error)
{
    const NodeId *ids = BUFFER_ITEMS(order, NodeId);
    const size_t count = BUFFER_COUNT(order, NodeId);
    if (count > MAX_INSTRUCTIONS) {
        error_set(
            error, ERROR_TOO_LARGE,
            "the recipe uses %zu expressions, and the limit is %d. Any number of shapes count "
            "as one if they are joined by min(), or cut out by max(), one after the other",
            count, MAX_INSTRUCTIONS);
        return blame(&nodes[ids[MAX_INSTRUCTIONS]], error);
    }
    tape->solid = (Slot)(places[roots->solid] - 1);
    tape->ground = (Slot)(places[roots->ground] - 1);
    tape->grid_count = 1 + MAX(tape->solid, tape->ground);
    tape->rule_count = (int)roots->rule_count;
    for (int i = 0; i < tape->rule_count; i++)
        tape->rules[i] =
            (TapeRule){(Slot)(places[roots->rules[i].condition] - 1), roots->rules[i].material};
    tape->otherwise = roots->otherwise;
    tape->facts.instructions = count;

    Bound bounds[MAX_INSTRUCTIONS];
    if (!(tape->instructions = calloc(count, sizeof(Instruction))))
        return error_no_memory(error);
    for (size_t i = 0; i < count; i++) {
        if (!append(tape, &nodes[ids[i]], places))
            return error_no_memory(error);
        if (!check_last(tape, &nodes[ids[i]], bounds, error))
            return false;
    }
    find_single_uses(tape);
    find_epilogues(tape);
    return true;
}

bool tape_compile(Tape *tape, const RecipeRoots *roots, Error *error)
{
    Buffer order = {0};
    GroupedGraph grouped = {0};
    uint32_t *places = NULL;
    if (recipe_list_nodes(tape->graph, roots, &order) &&
        group_shapes(tape->graph, roots, &order, &grouped))
        places = list_nodes(&grouped.nodes, roots, &order);
    const bool ok = places ? compile_in_order(tape, BUFFER_ITEMS(&grouped.nodes, GraphNode), &order,
                                              places, roots, error)
                           : error_no_memory(error);
    free(places);
    grouped_graph_free(&grouped);
    buffer_free(&order);
    return ok;
}

void tape_free(Tape *tape)
{
    for (int i = 0; i < tape->count; i++) {
        if (tape->instructions[i].opcode != OPCODE_HEIGHTMAP)
            free(tape->instructions[i].owned);
    }
    free(tape->instructions);
}
