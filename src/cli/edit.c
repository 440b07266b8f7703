/* The commands that apply one brush. */
#include <errno.h>
#include <stdio.h>

#include "cli/edit.h"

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

static cJSON *json_of_result(const TerrainFullEdit *edit, const TerrainFullEditResult *applied)
{
    cJSON *result = json_of_edit(&applied->edit);
    if (edit->loose > 0)
        json_add_pieces(result, applied);
    if (edit->dry_run)
        cJSON_AddTrueToObject(result, "dry_run");
    return result;
}

/* Applies the brush, under the rules that the options give. */
static cJSON *apply(Cli *cli, TerrainFullBrush brush)
{
    CliWords only = cli_words(cli, "--only");
    CliWords except = cli_words(cli, "--except");
    CliShapes protect = cli_shapes(cli, "--protect");
    brush.only = only.items;
    brush.except = except.items;
    TerrainFullEdit edit = {.brushes = &brush,
                            .brush_count = 1,
                            .id = cli_text(cli, "--id"),
                            .tag = cli_text(cli, "--tag"),
                            .protect = protect.items,
                            .protect_count = protect.solids.count,
                            .force = cli_text(cli, "--force"),
                            .dry_run = cli_text(cli, "--dry-run")};
    cli_number(cli, "--loose", &edit.loose);

    TerrainFullEditResult *applied =
        cli_connect(cli, ROLE_EDIT) ? terrain_full_edit(cli->client, &edit, &cli->error) : NULL;
    cJSON *result = applied ? json_of_result(&edit, applied) : NULL;
    terrain_free(applied);
    cli_words_free(&only);
    cli_words_free(&except);
    cli_shapes_free(&protect);
    return result;
}

static cJSON *run_brush(Cli *cli)
{
    const TerrainBrushOp op = (TerrainBrushOp)cli->command->variant;
    TerrainFullBrush full = {.brush = {.op = op,
                                       .shape = read_shape_options(cli),
                                       .has_strength = cli_text(cli, "--strength"),
                                       .has_height = cli_text(cli, "--height")}};
    cli_number(cli, "--strength", &full.brush.strength);
    cli_number(cli, "--height", &full.brush.height);
    cli_number(cli, "--depth", &full.depth);
    if (op == TERRAIN_PAINT && !full.brush.shape.material)
        CLI_MISUSED(cli, "paint needs --material");
    if ((op == TERRAIN_ERODE || op == TERRAIN_GROW) && !cli_text(cli, "--depth"))
        CLI_MISUSED(cli, "%s needs --depth", cli->command->name);
    return apply(cli, full);
}

static void read_prefab(Cli *cli, const char *path, Buffer *data)
{
    if (!buffer_reserve(data, MAX_MESSAGE_BYTES)) {
        cli_fail(cli, TERRAIN_OTHER, "out of memory");
        return;
    }
    FILE *file = fopen(path, "rbe");
    if (file)
        data->size = fread(data->data, 1, MAX_MESSAGE_BYTES, file);
    if (!file || ferror(file))
        cli_fail(cli, TERRAIN_OTHER, "cannot read %s: %s", path, strerror(errno));
    else if (data->size == MAX_MESSAGE_BYTES)
        cli_fail(cli, TERRAIN_TOO_LARGE, "%s is too large for a prefab, which is under %zu MiB",
                 path, MAX_MESSAGE_BYTES / MIB);
    if (file)
        fclose(file);
}

static cJSON *run_paste(Cli *cli)
{
    TerrainPaste paste = {.no_air = cli_text(cli, "--no-air")};
    Buffer data = {0};
    cli_vector(cli, "PLACE", &paste.at);
    cli_integer(cli, "--turns", INT32_MIN, INT32_MAX, &paste.turns);
    read_prefab(cli, cli_text(cli, "FILE"), &data);
    paste.data = (TerrainBytes){data.data, data.size};
    cJSON *result = apply(cli, (TerrainFullBrush){.brush.op = TERRAIN_PASTE, .paste = paste});
    buffer_free(&data);
    return result;
}

// clang-format off
#define EDIT_PARAMETERS \
    {"--only", "NAME,NAME...", "leave solid of other materials as it is"}, \
    {"--except", "NAME,NAME...", "leave solid of these materials as it is"}, \
    {"--force", NULL, "change unbreakable materials too"}, \
    PROTECT_PARAMETER, \
    {"--loose", "VOLUME", "remove pieces that it cuts off, of up to this many cubic metres"}, \
    DRY_RUN_PARAMETER, \
    {"--tag", "TEXT", "who did it, for the log"}, \
    ID_PARAMETER
#define SHAPE_PARAMETERS \
    {"PLACE", NULL, "x,y,z in metres: the shape's centre, or with --to, its first end"}, \
    {"--radius", "METRES", "of a sphere, capsule or cylinder; default 3"}, \
    {"--box", "X,Y,Z", "use a box with these half sizes"}, \
    {"--rotation", "X,Y,Z,W", "the box's quaternion"}, \
    {"--to", "X,Y,Z", "use a capsule that ends here"}, \
    {"--cylinder", NULL, "with --to, use a cylinder"}, \
    {"--blend", "METRES", "melt into the surroundings over this distance"}
#define DEPTH_PARAMETER {"--depth", "METRES", "how far the surface moves, two cells at most; required"}
#define MATERIAL_PARAMETER {"--material", "NAME", "default rock"}

const Command dig_command = {
    "dig", "Turn solid into air", run_brush, {SHAPE_PARAMETERS, EDIT_PARAMETERS}, TERRAIN_SUBTRACT};
const Command build_command = {
    "build", "Turn air into solid", run_brush,
    {SHAPE_PARAMETERS, MATERIAL_PARAMETER, EDIT_PARAMETERS}, TERRAIN_ADD};
const Command paint_command = {
    "paint", "Change the material of what is solid", run_brush,
    {SHAPE_PARAMETERS, {"--material", "NAME", "required"}, EDIT_PARAMETERS}, TERRAIN_PAINT};
const Command smooth_command = {
    "smooth", "Blur the ground", run_brush,
    {SHAPE_PARAMETERS, {"--strength", "N", "0 to 1; default 1"}, EDIT_PARAMETERS}, TERRAIN_SMOOTH};
const Command flatten_command = {
    "flatten", "Level the ground", run_brush,
    {SHAPE_PARAMETERS, MATERIAL_PARAMETER, {"--height", "METRES", "default: the shape's middle"},
     EDIT_PARAMETERS}, TERRAIN_FLATTEN};
const Command erode_command = {
    "erode", "Move the surface in", run_brush,
    {SHAPE_PARAMETERS, DEPTH_PARAMETER, EDIT_PARAMETERS}, TERRAIN_ERODE};
const Command grow_command = {
    "grow", "Move the surface out", run_brush,
    {SHAPE_PARAMETERS, DEPTH_PARAMETER, {"--material", "NAME", "default: the nearest solid's"},
     EDIT_PARAMETERS}, TERRAIN_GROW};
const Command restore_command = {
    "restore", "Make the ground as if it had never been edited", run_brush,
    {SHAPE_PARAMETERS, EDIT_PARAMETERS}, TERRAIN_RESTORE};
const Command paste_command = {
    "paste", "Put a prefab from copy in place", run_paste,
    {{"FILE", NULL, "the prefab"},
     {"PLACE", NULL, "x,y,z in metres, on whole cells: where its low corner goes"},
     {"--turns", "N", "quarter turns about y, counter-clockwise from above; default 0"},
     {"--no-air", NULL, "its air replaces no solid"},
     EDIT_PARAMETERS}, TERRAIN_PASTE};
// clang-format on
