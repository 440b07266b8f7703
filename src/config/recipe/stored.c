/* Writes a recipe's graph as settings of the world's definition. docs/storage.md gives the form,
 * which is part of a stored world's format. */
#include <inttypes.h>
#include <stdlib.h>
#include <xxhash.h>

#include "config/recipe/script.h"

static const struct {
    const char *name;
    int operand_count;
} forms[OPCODE_COUNT] = {
    [OPCODE_X] = {"x", 0},
    [OPCODE_Y] = {"y", 0},
    [OPCODE_Z] = {"z", 0},
    [OPCODE_ADD] = {"add", 2},
    [OPCODE_SUBTRACT] = {"subtract", 2},
    [OPCODE_MULTIPLY] = {"multiply", 2},
    [OPCODE_DIVIDE] = {"divide", 2},
    [OPCODE_MIN] = {"min", 2},
    [OPCODE_MAX] = {"max", 2},
    [OPCODE_NEGATE] = {"negate", 1},
    [OPCODE_ABS] = {"abs", 1},
    [OPCODE_SQRT] = {"sqrt", 1},
    [OPCODE_SQUARE] = {"square", 1},
    [OPCODE_EASE] = {"ease", 1},
    [OPCODE_CURVE] = {"curve", 1},
    [OPCODE_NOISE2] = {"noise2", 3},
    [OPCODE_NOISE3] = {"noise3", 3},
    [OPCODE_CELL_VALUE] = {"cell_value", 3},
    [OPCODE_CELL_BORDER] = {"cell_border", 3},
    [OPCODE_HEIGHTMAP] = {"heightmap", 0},
    [OPCODE_DEPTH] = {"depth", 0},
    [OPCODE_SLOPE] = {"slope", 1},
};

typedef struct Writer {
    Definition *definition;
    const Graph *graph;
    uint32_t *numbers; /* of each node that has been written, from 1 */
    Buffer text;       /* of the line that is being written */
} Writer;

/* Such a node has no line of its own. So a changed number is blamed on the line that uses it. */
static bool is_written_in_place(const GraphNode *node)
{
    return node->opcode == OPCODE_CONSTANT || node->opcode == OPCODE_DEPTH ||
           (node->opcode >= OPCODE_X && node->opcode <= OPCODE_Z && node->number == 0);
}

static void write_numbers(Writer *writer, const char *name, const double *numbers, int count)
{
    if (name)
        buffer_printf(&writer->text, " %s", name);
    for (int i = 0; i < count; i++)
        buffer_printf(&writer->text, " %s", definition_number(numbers[i]).text);
}

static void write_operand(Writer *writer, NodeId id)
{
    const GraphNode *node = graph_node(writer->graph, id);
    if (node->opcode == OPCODE_CONSTANT)
        write_numbers(writer, NULL, &node->number, 1);
    else if (is_written_in_place(node))
        buffer_printf(&writer->text, " %s", forms[node->opcode].name);
    else
        buffer_printf(&writer->text, " #%" PRIu32, writer->numbers[id]);
}

static void write_noise(Writer *writer, const NoiseSpec *spec)
{
    write_numbers(writer, "wavelength", (double[]){spec->wavelength, spec->vertical_wavelength}, 2);
    buffer_printf(&writer->text, " seed %" PRId64 " octaves %d", spec->seed, spec->octaves);
    write_numbers(writer, "gain", &spec->gain, 1);
    buffer_printf(&writer->text, " ridged %d", spec->is_ridged);
}

static void write_shape(Writer *writer, const ShapeSpec *spec)
{
    buffer_printf(&writer->text, "%s", spec->kind->name);
    for (ShapeKey key = 0; key < SHAPE_KEY_COUNT; key++) {
        if (key != SHAPE_BLEND && shape_kind_takes(spec->kind, key))
            write_numbers(writer, shape_key_names[key], spec->numbers[key], shape_key_sizes[key]);
    }
}

static void write_operation(Writer *writer, const GraphNode *node)
{
    buffer_printf(&writer->text, "%s", forms[node->opcode].name);
    for (int i = 0; i < forms[node->opcode].operand_count; i++)
        write_operand(writer, node->operands[i]);
    if (node->opcode >= OPCODE_X && node->opcode <= OPCODE_Z) {
        write_numbers(writer, "plus", &node->number, 1);
    } else if (node->opcode >= OPCODE_NOISE2 && node->opcode <= OPCODE_CELL_BORDER) {
        write_noise(writer, node->data);
    } else if (node->opcode == OPCODE_HEIGHTMAP) {
        buffer_printf(&writer->text, " %s", ((const GraphMap *)node->data)->identity);
    } else if (node->opcode == OPCODE_CURVE) {
        const Curve *curve = node->data;
        for (int i = 0; i < curve->count; i++)
            write_numbers(writer, i == 0 ? "points" : NULL,
                          (double[]){curve->points[i].in, curve->points[i].out}, 2);
    }
}

static void end_line(Writer *writer, uint64_t hash, Origin origin)
{
    definition_add_graph_line(writer->definition, hash, origin.file, origin.line,
                              bytes_of(&writer->text));
    writer->text.size = 0;
}

/* Ends a line that says what the recipe returns. Its words so far go into the hash. */
static void end_root(Writer *writer, NodeId root, Origin origin)
{
    const uint64_t hash = XXH3_64bits_withSeed(writer->text.data, writer->text.size,
                                               graph_node(writer->graph, root)->hash);
    write_operand(writer, root);
    end_line(writer, hash, origin);
}

static void write_roots(Writer *writer, const RecipeResult *result)
{
    const RecipeRoots *roots = &result->roots;
    const Material *materials = writer->definition->materials.by_id;
    buffer_printf(&writer->text, "solid");
    end_root(writer, roots->solid, result->solid);
    buffer_printf(&writer->text, "ground");
    end_root(writer, roots->ground, result->ground);
    for (size_t i = 0; i < roots->rule_count; i++) {
        buffer_printf(&writer->text, "rule %zu %s", i + 1,
                      materials[roots->rules[i].material].name);
        end_root(writer, roots->rules[i].condition, result->rules[i]);
    }
    buffer_printf(&writer->text, "default %s after %zu rules", materials[roots->otherwise].name,
                  roots->rule_count);
    end_line(writer, XXH3_64bits(writer->text.data, writer->text.size), result->otherwise);
}

static void write_nodes(Writer *writer, const Buffer *order)
{
    uint32_t count = 0;
    for (size_t i = 0; i < BUFFER_COUNT(order, NodeId); i++) {
        const NodeId id = BUFFER_ITEMS(order, NodeId)[i];
        const GraphNode *node = graph_node(writer->graph, id);
        if (is_written_in_place(node))
            continue;
        writer->numbers[id] = ++count;
        if (node->opcode == OPCODE_SHAPE)
            write_shape(writer, &((const GraphShape *)node->data)->spec);
        else
            write_operation(writer, node);
        end_line(writer, node->hash, node->origin);
    }
}

bool stored_define(Definition *definition, const Source *source, const RecipeResult *result)
{
    const Graph *graph = recipe_graph(source);
    const RecipeFacts facts = recipe_facts(source);
    Writer writer = {definition, graph, .numbers = calloc(graph_size(graph), sizeof(uint32_t))};
    Buffer order = {0};
    bool ok = writer.numbers && recipe_list_nodes(graph, &result->roots, &order);
    if (ok) {
        write_nodes(&writer, &order);
        write_roots(&writer, result);
        definition_add_numbers(definition, "recipe", "solid_scale", &facts.solid_scale, 1);
        definition_add_numbers(definition, "recipe", "depth_scale", &facts.depth_scale, 1);
        ok = !writer.text.failed;
    }
    buffer_free(&writer.text);
    buffer_free(&order);
    free(writer.numbers);
    return ok;
}
