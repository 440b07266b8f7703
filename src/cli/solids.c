/* `--shapes` and `--protect`: a JSON list of shapes, with the protocol's keys. */
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "cli/solids.h"
#include "wire/protocol.gen.h"

static void read_numbers(Cli *cli, const char *option, const cJSON *value, double *numbers,
                         int count)
{
    bool is_list = cJSON_IsArray(value) && cJSON_GetArraySize(value) == count;
    for (int i = 0; i < count; i++) {
        const cJSON *item = count == 1 ? value : is_list ? cJSON_GetArrayItem(value, i) : NULL;
        if (!cJSON_IsNumber(item))
            CLI_MISUSED(cli, "%s: %s takes %d number%s", option, value->string, count,
                        count == 1 ? "" : "s");
        numbers[i] = cJSON_GetNumberValue(item);
    }
}

static TerrainVec3 read_vector(Cli *cli, const char *option, const cJSON *value)
{
    double numbers[3];
    read_numbers(cli, option, value, numbers, 3);
    return (TerrainVec3){numbers[0], numbers[1], numbers[2]};
}

static int find_word(Cli *cli, const char *option, const char *what, const char *word,
                     const char *const *choices)
{
    int found = word ? text_find(choices, word, strlen(word)) : -1;
    if (found < 0)
        CLI_MISUSED(cli, "%s: %s must be %s", option, what, text_choices(choices).text);
    return found;
}

static void read_solid(Cli *cli, const char *option, const cJSON *object, TerrainSolid *solid)
{
    static const char *const keys[] = {"center",   "half_size", "from",     "to",
                                       "radius",   "blend",     "rotation", "op",
                                       "material", "kind",      NULL};
    enum {
        CENTER,
        HALF_SIZE,
        FROM,
        TO,
        RADIUS,
        BLEND,
        ROTATION,
        OP,
        MATERIAL
    };
    TerrainShape *shape = &solid->shape;
    TerrainVec3 *const vectors[] = {&shape->center, &shape->half_size, &shape->from, &shape->to};
    const char *kind = cJSON_GetStringValue(cJSON_GetObjectItem(object, "kind"));
    shape->kind = (TerrainShapeKind)find_word(cli, option, "each shape's kind", kind, kind_names);
    for (const cJSON *value = object->child; value && cli_ok(cli); value = value->next) {
        int key = find_word(cli, option, "a key", value->string, keys);
        if (key >= CENTER && key <= TO)
            *vectors[key] = read_vector(cli, option, value);
        else if (key == RADIUS || key == BLEND)
            read_numbers(cli, option, value, key == RADIUS ? &shape->radius : &shape->blend, 1);
        else if (key == ROTATION)
            read_numbers(cli, option, value, shape->rotation, 4);
        else if (key == OP)
            solid->op = (TerrainSolidOp)find_word(cli, option, "op", cJSON_GetStringValue(value),
                                                  shape_op_names);
        else if (key == MATERIAL)
            shape->material = cJSON_IsString(value) ? value->valuestring : "";
    }
}

CliSolids cli_solids(Cli *cli, const char *option)
{
    const char *text = cli_text(cli, option);
    CliSolids solids = {.json = text ? cJSON_ParseWithOpts(text, NULL, true) : NULL};
    if (text && !cJSON_IsArray(solids.json))
        CLI_MISUSED(cli, "%s must be a JSON list, as in %s", option, SHAPES_EXAMPLE);
    if (!text || !cli_ok(cli))
        return solids;
    solids.items = calloc((size_t)cJSON_GetArraySize(solids.json) + 1, sizeof *solids.items);
    if (!solids.items)
        cli_fail(cli, TERRAIN_OTHER, "out of memory");
    for (const cJSON *item = solids.json->child; solids.items && item; item = item->next)
        read_solid(cli, option, item, &solids.items[solids.count++]);
    return solids;
}

void cli_solids_free(CliSolids *solids)
{
    cJSON_Delete(solids->json);
    free(solids->items);
}

CliShapes cli_shapes(Cli *cli, const char *option)
{
    CliShapes shapes = {.solids = cli_solids(cli, option)};
    shapes.items = calloc(shapes.solids.count + 1, sizeof *shapes.items);
    if (!shapes.items)
        cli_fail(cli, TERRAIN_OTHER, "out of memory");
    for (size_t i = 0; shapes.items && i < shapes.solids.count; i++) {
        shapes.items[i] = shapes.solids.items[i].shape;
        if (shapes.solids.items[i].op != (TerrainSolidOp)OP_ADD)
            CLI_MISUSED(cli, "%s: these shapes take no op", option);
    }
    return shapes;
}

void cli_shapes_free(CliShapes *shapes)
{
    cli_solids_free(&shapes->solids);
    free(shapes->items);
}
