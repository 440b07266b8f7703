/* Expressions as Lua values: their operators, and the functions that combine them. */
#include <stdlib.h>

#include "config/recipe/script.h"

#define EXPRESSION "expression"

enum {
    MOST_EXPONENT = 16,
    MOST_SCRATCH_NODES = 1024,
};

typedef struct Expression {
    NodeId node;
    uint32_t condition; /* 1 + its place in the script's `conditions`, or 0 */
} Expression;

bool is_expression(lua_State *lua, int index)
{
    return luaL_testudata(lua, index, EXPRESSION) != NULL;
}

static void push_expression(lua_State *lua, NodeId node)
{
    *(Expression *)lua_newuserdatauv(lua, sizeof(Expression), 0) = (Expression){node, 0};
    luaL_setmetatable(lua, EXPRESSION);
}

Graph *expression_begin(lua_State *lua)
{
    Graph *graph = script_of(lua)->graph;
    const Origin origin = sandbox_origin(lua);
    sandbox_hold();
    graph->origin = (Origin){graph_keep_name(graph, origin.file), origin.line};
    return graph;
}

/* The error is cleared, because the recipe may catch it and go on. */
static void release_graph(lua_State *lua, Graph *graph)
{
    sandbox_release();
    if (!graph_ok(graph)) {
        graph->error.code = ERROR_NONE;
        sandbox_fail(lua, "%s", graph->error.message);
    }
}

static void end_in(lua_State *lua, Graph *graph, NodeId node)
{
    release_graph(lua, graph);
    if (graph_node(graph, node)->opcode == OPCODE_CONSTANT)
        lua_pushnumber(lua, graph_node(graph, node)->number);
    else
        push_expression(lua, node);
}

void expression_end(lua_State *lua, NodeId node)
{
    end_in(lua, script_of(lua)->graph, node);
}

static void check_operand(lua_State *lua, int index, const char *what, const char *name)
{
    const int type = lua_type(lua, index);
    if (type == LUA_TNUMBER || is_expression(lua, index))
        return;
    const char *advice = type == LUA_TNIL ? "; is a name misspelt, or a `return` missing?"
                         : type == LUA_TBOOLEAN
                             ? "; make conditions with below(), above(), all() and any()"
                         : type == LUA_TTABLE ? "; table.unpack() turns a list into arguments"
                                              : "";
    sandbox_fail(lua, "%s%s must be a number or an expression, but it is %s%s", what, name,
                 value_kind(lua, index), advice);
}

/* The value must have been checked. */
static NodeId node_at(lua_State *lua, Graph *graph, int index)
{
    const Expression *expression = lua_touserdata(lua, index);
    if (!expression)
        return graph_constant(graph, lua_tonumber(lua, index));
    if (expression->condition)
        BUFFER_ITEMS(&script_of(lua)->conditions, Origin)[expression->condition - 1].line = 0;
    return expression->node;
}

NodeId expression_read(lua_State *lua, int index, const char *what)
{
    check_operand(lua, index, what, "");
    Graph *graph = expression_begin(lua);
    const NodeId node = node_at(lua, graph, index);
    release_graph(lua, graph);
    return node;
}

/* Plain numbers are folded in a graph of their own, so that they do not fill the recipe's. */
static Graph *begin_for(lua_State *lua, int count)
{
    for (int i = 1; i <= count; i++) {
        if (lua_type(lua, i) != LUA_TNUMBER)
            return expression_begin(lua);
    }
    Script *script = script_of(lua);
    sandbox_hold();
    if (!script->scratch || graph_size(script->scratch) > MOST_SCRATCH_NODES) {
        graph_destroy(script->scratch);
        script->scratch = graph_create(script->graph->cell_size, 0);
    }
    if (!script->scratch)
        sandbox_fail(lua, "out of memory");
    return script->scratch;
}

typedef struct Function Function;
typedef NodeId Build(Graph *graph, const Function *function, NodeId *nodes, int count);

struct Function {
    const char *name, *usage;
    int count; /* of its arguments; 0 for any number */
    Build *build;
    Opcode opcode;
    bool is_condition;
};

static NodeId build_plain(Graph *graph, const Function *function, NodeId *nodes, int count)
{
    return count == 1 ? graph_unary(graph, function->opcode, nodes[0])
                      : graph_binary(graph, function->opcode, nodes[0], nodes[1]);
}

static NodeId build_above(Graph *graph, const Function *function, NodeId *nodes, int count)
{
    return build_plain(graph, function, (NodeId[]){nodes[1], nodes[0]}, count);
}

static bool is_shape(const Graph *graph, NodeId id)
{
    const GraphNode *node = graph_node(graph, id);
    node = node->opcode == OPCODE_NEGATE ? graph_node(graph, node->operands[0]) : node;
    return node->opcode == OPCODE_SHAPE;
}

/* Constants come first, so that they fold, and shapes last, so that they form one group. */
static int compare_operands(const void *a, const void *b, void *graph)
{
    const NodeId ids[2] = {*(const NodeId *)a, *(const NodeId *)b};
    const GraphNode *nodes[2] = {graph_node(graph, ids[0]), graph_node(graph, ids[1])};
    int ranks[2];
    for (int i = 0; i < 2; i++)
        ranks[i] = nodes[i]->opcode == OPCODE_CONSTANT ? 0 : 1 + is_shape(graph, ids[i]);
    if (ranks[0] != ranks[1])
        return ranks[0] - ranks[1];
    return (nodes[0]->hash > nodes[1]->hash) - (nodes[0]->hash < nodes[1]->hash);
}

/* The operands are sorted, so that their order is no part of a world's definition. */
static NodeId build_chain(Graph *graph, const Function *function, NodeId *nodes, int count)
{
    if (count == 0)
        return graph_constant(graph, function->opcode == OPCODE_MIN ? INFINITY : -INFINITY);
    qsort_r(nodes, (size_t)count, sizeof *nodes, compare_operands, graph);
    NodeId chain = nodes[0];
    for (int i = 1; i < count; i++)
        chain = graph_binary(graph, function->opcode, chain, nodes[i]);
    return chain;
}

static NodeId build_clamp(Graph *graph, const Function *function, NodeId *nodes, int count)
{
    (void)function, (void)count;
    return graph_clamp(graph, nodes[0], nodes[1], nodes[2]);
}

static NodeId build_mix(Graph *graph, const Function *function, NodeId *nodes, int count)
{
    (void)function, (void)count;
    return graph_mix(graph, nodes[0], nodes[1], nodes[2]);
}

static NodeId build_smoothstep(Graph *graph, const Function *function, NodeId *nodes, int count)
{
    (void)function, (void)count;
    return graph_smoothstep(graph, nodes[0], nodes[1], nodes[2]);
}

static NodeId build_slope(Graph *graph, const Function *function, NodeId *nodes, int count)
{
    (void)function, (void)count;
    return graph_slope(graph, nodes[0]);
}

static const Function functions[] = {
    {"__add", "a + b", 2, build_plain, .opcode = OPCODE_ADD},
    {"__sub", "a - b", 2, build_plain, .opcode = OPCODE_SUBTRACT},
    {"__mul", "a * b", 2, build_plain, .opcode = OPCODE_MULTIPLY},
    {"__div", "a / b", 2, build_plain, .opcode = OPCODE_DIVIDE},
    {"abs", "abs(value)", 1, build_plain, .opcode = OPCODE_ABS},
    {"sqrt", "sqrt(value)", 1, build_plain, .opcode = OPCODE_SQRT},
    {"min", "min(...)", 0, build_chain, .opcode = OPCODE_MIN},
    {"max", "max(...)", 0, build_chain, .opcode = OPCODE_MAX},
    {"clamp", "clamp(value, low, high)", 3, .build = build_clamp},
    {"mix", "mix(a, b, t)", 3, .build = build_mix},
    {"smoothstep", "smoothstep(low, high, value)", 3, .build = build_smoothstep},
    {"slope", "slope(height)", 1, .build = build_slope},
    {"below", "below(a, b)", 2, build_plain, OPCODE_SUBTRACT, true},
    {"above", "above(a, b)", 2, build_above, OPCODE_SUBTRACT, true},
    {"all", "all(...)", 0, build_chain, OPCODE_MAX, true},
    {"any", "any(...)", 0, build_chain, OPCODE_MIN, true},
};

/* Lua takes any expression as true, and gives no sign that it did. But a condition that was given
 * to `if`, `and` or `or` is then never used, and that can be reported. */
static void note_condition(lua_State *lua)
{
    Script *script = script_of(lua);
    Expression *expression = lua_touserdata(lua, -1);
    sandbox_hold();
    if (expression && BUFFER_COUNT(&script->conditions, Origin) < MAX_GRAPH_NODES &&
        BUFFER_PUSH(&script->conditions, script->graph->origin))
        expression->condition = (uint32_t)BUFFER_COUNT(&script->conditions, Origin);
    sandbox_release();
}

/* As with math.max, a whole result of integers is an integer. */
static void keep_integer(lua_State *lua, int count)
{
    int is_whole;
    const lua_Integer whole = lua_tointegerx(lua, -1, &is_whole);
    for (int i = 1; i <= count; i++)
        is_whole &= lua_isinteger(lua, i);
    if (is_whole)
        lua_pushinteger(lua, whole);
}

static _Noreturn void refuse_count(lua_State *lua, const Function *function, int count)
{
    const Expression *last = count > 0 ? luaL_testudata(lua, count, EXPRESSION) : NULL;
    const bool ends_with_border =
        last && graph_node(script_of(lua)->graph, last->node)->opcode == OPCODE_CELL_BORDER;
    sandbox_fail(lua, "%s takes %d argument%s, not %d%s", function->usage, function->count,
                 function->count > 1 ? "s" : "", count,
                 ends_with_border ? "; cells2{} returns two values, so name them first" : "");
}

static int call_function(lua_State *lua)
{
    const Function *function = lua_touserdata(lua, lua_upvalueindex(1));
    const int count = lua_gettop(lua);
    if (function->count > 0 && count != function->count)
        refuse_count(lua, function, count);
    for (int i = 1; i <= count; i++)
        check_operand(lua, i, "each value in ", function->usage);
    NodeId few[MAX_OPERANDS];
    NodeId *nodes =
        count <= MAX_OPERANDS ? few : lua_newuserdatauv(lua, (size_t)count * sizeof *nodes, 0);
    Graph *graph = begin_for(lua, count);
    for (int i = 0; i < count; i++)
        nodes[i] = node_at(lua, graph, i + 1);
    end_in(lua, graph, function->build(graph, function, nodes, count));
    if (function->is_condition)
        note_condition(lua);
    keep_integer(lua, count);
    return 1;
}

static int negate(lua_State *lua)
{
    const NodeId node = expression_read(lua, 1, "the value");
    expression_end(lua, graph_unary(expression_begin(lua), OPCODE_NEGATE, node));
    return 1;
}

static NodeId whole_power(Graph *graph, NodeId base, int exponent)
{
    NodeId product = graph_constant(graph, 1);
    for (int rest = abs(exponent); rest > 0; rest /= 2) {
        if (rest % 2)
            product = graph_binary(graph, OPCODE_MULTIPLY, product, base);
        if (rest > 1)
            base = graph_unary(graph, OPCODE_SQUARE, base);
    }
    return exponent < 0 ? graph_binary(graph, OPCODE_DIVIDE, graph_constant(graph, 1), product)
                        : product;
}

static int power(lua_State *lua)
{
    const double exponent = lua_type(lua, 2) == LUA_TNUMBER ? lua_tonumber(lua, 2) : NAN;
    if (exponent != 0.5 && !(fabs(exponent) <= MOST_EXPONENT && exponent == floor(exponent))) {
        sandbox_fail(lua,
                     "with an expression, the exponent of ^ must be 0.5 or a whole number from "
                     "-%d to %d; use curve() for other profiles",
                     MOST_EXPONENT, MOST_EXPONENT);
    }
    const NodeId base = expression_read(lua, 1, "the base");
    Graph *graph = expression_begin(lua);
    expression_end(lua, exponent == 0.5 ? graph_unary(graph, OPCODE_SQRT, base)
                                        : whole_power(graph, base, (int)exponent));
    return 1;
}

static int curve(lua_State *lua)
{
    check_operand(lua, 1, "the value in ", "curve(value, points)");
    Curve points = {.count = table_list_size(lua, 2)};
    if (points.count < 0 || lua_gettop(lua) > 2)
        sandbox_fail(lua, "a curve is written as curve(value, { {in, out}, {in, out}, ... })");
    for (int i = 0; i < MIN(points.count, MAX_CURVE_POINTS); i++) {
        double pair[2];
        lua_rawgeti(lua, 2, i + 1);
        if (!table_read_numbers(lua, 3, pair, 2))
            sandbox_fail(lua, "point %d of the curve must be two plain numbers: {in, out}", i + 1);
        points.points[i] = (struct CurvePoint){pair[0], pair[1]};
        lua_pop(lua, 1);
    }
    Graph *graph = begin_for(lua, 1);
    end_in(lua, graph, graph_curve(graph, node_at(lua, graph, 1), &points));
    return 1;
}

static int refuse(lua_State *lua)
{
    sandbox_fail(lua, "an expression has a value at every point, so %s",
                 lua_tostring(lua, lua_upvalueindex(1)));
}

static void add_refusals(lua_State *lua)
{
    static const char compared[] = "<, >, == and `if` cannot test it; use below() or above() in a "
                                   "rule, and min(), max() or mix() to choose between values";
    static const char stepped[] = "% and // do not work on it; use curve() for steps";
    static const char bits[] = "&, | and ~ do not work on it; use all(), any() and -condition";
    static const char *const refusals[][2] = {
        {"__lt", compared},
        {"__le", compared},
        {"__eq", compared},
        {"__mod", stepped},
        {"__idiv", stepped},
        {"__band", bits},
        {"__bor", bits},
        {"__bxor", bits},
        {"__bnot", bits},
        {"__concat", ".. cannot make text of it"},
        {"__index", "it has no fields or methods; write abs(v), and not v:abs()"},
        {"__call", "it cannot be called; is an operator missing, or does a local hide a function?"},
    };
    for (size_t i = 0; i < COUNT_OF(refusals); i++) {
        lua_pushstring(lua, refusals[i][1]);
        lua_pushcclosure(lua, refuse, 1);
        lua_setfield(lua, -2, refusals[i][0]);
    }
}

void operators_open(lua_State *lua)
{
    static const luaL_Reg others[] = {{"__unm", negate}, {"__pow", power}, {NULL, NULL}};
    lua_pushglobaltable(lua);
    luaL_newmetatable(lua, EXPRESSION);
    luaL_setfuncs(lua, others, 0);
    add_refusals(lua);
    lua_pushliteral(lua, EXPRESSION);
    lua_setfield(lua, -2, "__metatable");
    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        lua_pushlightuserdata(lua, (void *)&functions[i]);
        lua_pushcclosure(lua, call_function, 1);
        lua_setfield(lua, functions[i].name[0] == '_' ? -2 : -3, functions[i].name);
    }
    lua_pop(lua, 2);
    lua_register(lua, "curve", curve);

    for (int axis = 0; axis < 3; axis++) {
        expression_end(lua, graph_coordinate(expression_begin(lua), axis));
        lua_setglobal(lua, (const char *[]){"x", "y", "z"}[axis]);
    }
    expression_end(lua, graph_depth(expression_begin(lua)));
    lua_setglobal(lua, "depth");
}
