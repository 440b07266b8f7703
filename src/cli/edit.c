/* `dig`, `build`, `paint`, `smooth` and `flatten`. */
#include "cli/cli.h"

static void add_volumes(cJSON *object, const char *key, TerrainVolumes volumes)
{
    cJSON *totals = cJSON_AddObjectToObject(object, key);
    for (size_t i = 0; i < volumes.count; i++)
        cJSON_AddNumberToObject(totals, volumes.items[i].material, volumes.items[i].cubic_metres);
}

cJSON *json_of_edit(const TerrainEditResult *result)
{
    cJSON *object = json_at_revision(result->revision);
    add_volumes(object, "removed", result->removed);
    add_volumes(object, "added", result->added);
    return object;
}

static void refuse_together(Cli *cli, const char *one, const char *other)
{
    if (cli_text(cli, one) && cli_text(cli, other))
        CLI_MISUSED(cli, "%s and %s belong to different shapes", one, other);
}

static void refuse_without(Cli *cli, const char *option, const char *needed)
{
    if (cli_text(cli, option) && !cli_text(cli, needed))
        CLI_MISUSED(cli, "%s needs %s", option, needed);
}

static TerrainShape read_shape_options(Cli *cli)
{
    TerrainShape shape = {.radius = 3, .material = cli_text(cli, "--material")};
    refuse_together(cli, "--box", "--radius");
    refuse_together(cli, "--box", "--to");
    refuse_without(cli, "--rotation", "--box");
    refuse_without(cli, "--cylinder", "--to");
    if (cli_text(cli, "--box"))
        shape.kind = TERRAIN_BOX;
    else if (cli_text(cli, "--to"))
        shape.kind = cli_text(cli, "--cylinder") ? TERRAIN_CYLINDER : TERRAIN_CAPSULE;
    cli_vector(cli, "PLACE", &shape.center);
    shape.from = shape.center;
    cli_vector(cli, "--to", &shape.to);
    cli_vector(cli, "--box", &shape.half_size);
    cli_numbers(cli, "--rotation", shape.rotation, 4);
    cli_number(cli, "--radius", &shape.radius);
    cli_number(cli, "--blend", &shape.blend);
    return shape;
}

static cJSON *run_brush(Cli *cli)
{
    TerrainBrush brush = {.op = (TerrainBrushOp)cli->command->variant,
                          .shape = read_shape_options(cli),
                          .has_strength = cli_text(cli, "--strength"),
                          .has_height = cli_text(cli, "--height")};
    cli_number(cli, "--strength", &brush.strength);
    cli_number(cli, "--height", &brush.height);
    if (brush.op == TERRAIN_PAINT && !brush.shape.material)
        CLI_MISUSED(cli, "paint needs --material");

    TerrainEdit edit = {&brush, 1, cli_text(cli, "--id"), cli_text(cli, "--tag")};
    TerrainEditResult *applied =
        cli_connect(cli, ROLE_EDIT) ? terrain_edit(cli->client, &edit, &cli->error) : NULL;
    cJSON *result = applied ? json_of_edit(applied) : NULL;
    terrain_free(applied);
    return result;
}

// clang-format off
#define SHAPE_PARAMETERS \
    {"PLACE", NULL, "x,y,z in metres: the shape's centre, or with --to, its first end"}, \
    {"--radius", "METRES", "of a sphere, capsule or cylinder; default 3"}, \
    {"--box", "X,Y,Z", "use a box with these half sizes"}, \
    {"--rotation", "X,Y,Z,W", "the box's quaternion"}, \
    {"--to", "X,Y,Z", "use a capsule that ends here"}, \
    {"--cylinder", NULL, "with --to, use a cylinder"}, \
    {"--blend", "METRES", "melt into the surroundings over this distance"}, \
    {"--tag", "TEXT", "who did it, for the log"}, \
    {"--id", "TEXT", "apply once, however often it is sent"}
#define MATERIAL_PARAMETER {"--material", "NAME", "default rock"}

const Command dig_command = {
    "dig", "Turn solid into air", run_brush, {SHAPE_PARAMETERS}, TERRAIN_SUBTRACT};
const Command build_command = {
    "build", "Turn air into solid", run_brush, {SHAPE_PARAMETERS, MATERIAL_PARAMETER}, TERRAIN_ADD};
const Command paint_command = {
    "paint", "Change the material of what is solid", run_brush,
    {SHAPE_PARAMETERS, {"--material", "NAME", "required"}}, TERRAIN_PAINT};
const Command smooth_command = {
    "smooth", "Blur the ground", run_brush,
    {SHAPE_PARAMETERS, {"--strength", "N", "0 to 1; default 1"}}, TERRAIN_SMOOTH};
const Command flatten_command = {
    "flatten", "Level the ground", run_brush,
    {SHAPE_PARAMETERS, MATERIAL_PARAMETER, {"--height", "METRES", "default: the shape's middle"}},
    TERRAIN_FLATTEN};
// clang-format on
