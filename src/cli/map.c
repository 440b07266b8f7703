/* `map` draws the world from above, or a vertical slice of it. */
#include "cli/map.h"

#include <png.h>

#include "cli/file.h"

enum {
    MAX_SIDE = 8192,
    DEFAULT_SIDE = 768,
};

#define DEFAULT_RADIUS 1000.0

static bool is_drawable(double length)
{
    return length >= 1e-3 && length < 1e12;
}

static void read_area(Cli *cli, MapRequest *request)
{
    cli_numbers(cli, "--min", request->min, 2);
    cli_numbers(cli, "--max", request->max, 2);
    if (!cli_text(cli, "--min") != !cli_text(cli, "--max"))
        CLI_MISUSED(cli, "--min and --max go together");
    for (int i = 0; i < 2; i++) {
        if (!is_drawable(request->max[i] - request->min[i]))
            CLI_MISUSED(cli, "--max must be above --min in both x and z, and within the world");
    }
}

static void read_slice(Cli *cli, MapRequest *request)
{
    const double *from = request->from;
    const double *to = request->to;
    cli_numbers(cli, "--from", request->from, 2);
    cli_numbers(cli, "--to", request->to, 2);
    cli_numbers(cli, "--heights", request->heights, 2);
    request->has_heights = cli_text(cli, "--heights");
    if (cli_text(cli, "--min") || cli_text(cli, "--max"))
        CLI_MISUSED(cli, "a slice takes --from and --to, not --min and --max");
    if (!cli_text(cli, "--from") != !cli_text(cli, "--to"))
        CLI_MISUSED(cli, "--from and --to go together");
    if (cli_text(cli, "--from") && !is_drawable(hypot(to[0] - from[0], to[1] - from[1])))
        CLI_MISUSED(cli, "--from and --to must be apart, and within the world");
    if (request->has_heights && !is_drawable(request->heights[1] - request->heights[0]))
        CLI_MISUSED(cli, "--heights must go from low to high, and be within the world");
}

static void fill_defaults(Cli *cli, MapRequest *request)
{
    const TerrainInfo *info = terrain_info(cli->client);
    if (!cli_text(cli, "--min") && info->map_max.x > info->map_min.x &&
        info->map_max.z > info->map_min.z) {
        request->min[0] = info->map_min.x;
        request->min[1] = info->map_min.z;
        request->max[0] = info->map_max.x;
        request->max[1] = info->map_max.z;
    }
    if (!cli_text(cli, "--from")) {
        request->from[0] = request->min[0];
        request->to[0] = request->max[0];
        request->from[1] = request->to[1] = (request->min[1] + request->max[1]) / 2;
    }
    if (request->moment.kind != TERRAIN_EXACTLY)
        request->moment = (TerrainMoment){TERRAIN_EXACTLY, info->revision};
}

static void write_png(Cli *cli, const Picture *picture, FILE *stream)
{
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = (uint32_t)picture->size[0],
                       .height = (uint32_t)picture->size[1],
                       .format = PNG_FORMAT_RGBA};
    if (cli_ok(cli) && !png_image_write_to_stdio(&image, stream, 0, picture->pixels, 0, NULL))
        cli_fail(cli, TERRAIN_OTHER, "cannot write the picture: %s", image.message);
}

static cJSON *run_map(Cli *cli)
{
    MapRequest request = {.min = {-DEFAULT_RADIUS, -DEFAULT_RADIUS},
                          .max = {DEFAULT_RADIUS, DEFAULT_RADIUS},
                          .side = DEFAULT_SIDE,
                          .moment = cli_moment(cli)};
    const bool is_slice = cli_text(cli, "--slice") || cli_text(cli, "--from") ||
                          cli_text(cli, "--to") || cli_text(cli, "--heights");
    (is_slice ? read_slice : read_area)(cli, &request);
    cli_integer(cli, "--pixels", 1, MAX_SIDE, &request.side);
    if (!cli_connect(cli, ROLE_READ))
        return NULL;
    fill_defaults(cli, &request);

    cJSON *result = cJSON_CreateObject();
    cJSON_AddStringToObject(result, "file", cli_text(cli, "FILE"));
    cJSON_AddNumberToObject(result, "revision", (double)request.moment.revision);
    OutputFile file;
    Picture picture = {0};
    if (output_open(cli, &file, cli_text(cli, "FILE"), 0666)) {
        (is_slice ? map_slice : map_from_above)(cli, &request, &picture, result);
        cli_check_epoch(cli);
        write_png(cli, &picture, file.stream);
    }
    output_close(cli, &file);
    free(picture.pixels);
    cJSON_AddItemToObject(result, "pixels", cJSON_CreateIntArray(picture.size, 2));
    return result;
}

const Command map_command = {
    .name = "map",
    .summary = "Draw a shaded picture from above, with +x to the right and +z down, or a slice",
    .run = run_map,
    .parameters =
        {
            {"FILE", NULL, "the PNG to write"},
            {"--min", "X,Z", "the top-left corner; default: the heightmap's, or -1000,-1000"},
            {"--max", "X,Z", "the bottom-right corner"},
            {"--slice", NULL, "draw a vertical slice; each of the next three implies it"},
            {"--from", "X,Z", "its left end; default: along x, through the middle of the map"},
            {"--to", "X,Z", "its right end"},
            {"--heights", "LOW,HIGH", "its bottom and top; default: around the ground"},
            {"--pixels", "N", "along the longer side; default 768"},
            AT_PARAMETER,
        },
};
