/* `map` draws the world from above. It casts one ray for each pixel, at the level whose cells are
 * about as wide as a pixel. */
#include <png.h>
#include <stdlib.h>
#include <string.h>

#include "base/progress.h"
#include "cli/file.h"
#include "core/key.h"

enum {
    MAX_SIDE = 8192,
    DEFAULT_SIDE = 768,
};

#define DEFAULT_RADIUS 1000.0

typedef struct MapPoint {
    float height; /* NaN where there is no ground */
    uint8_t color[3];
} MapPoint;

typedef struct Map {
    double min[2], max[2]; /* x and z */
    int32_t size[2];
    double pitch; /* a pixel's width in metres */
    MapPoint *points;
    Range heights;
} Map;

static void choose_region(Cli *cli, Map *map, int32_t side)
{
    const TerrainInfo *info = terrain_info(cli->client);
    if (!cli_text(cli, "--min") && info->map_max.x > info->map_min.x &&
        info->map_max.z > info->map_min.z)
        *map = (Map){.min = {info->map_min.x, info->map_min.z},
                     .max = {info->map_max.x, info->map_max.z}};
    map->pitch = MAX(map->max[0] - map->min[0], map->max[1] - map->min[1]) / side;
    for (int i = 0; i < 2; i++)
        map->size[i] = (int32_t)MAX(round((map->max[i] - map->min[i]) / map->pitch), 1);
    map->heights = (Range){INFINITY, -INFINITY};
}

static MapPoint point_of(const TerrainInfo *info, const TerrainHit *hit)
{
    MapPoint point = {hit ? (float)hit->position.y : NAN, {0}};
    for (size_t id = 0; hit && id < COUNT_OF(info->materials); id++) {
        if (info->materials[id].name && strcmp(info->materials[id].name, hit->material) == 0) {
            memcpy(point.color, info->materials[id].color, sizeof point.color);
            break;
        }
    }
    return point;
}

static void cast_row(Cli *cli, Map *map, int32_t row, TerrainRay *rays)
{
    const TerrainInfo *info = terrain_info(cli->client);
    double top = WORLD_CELLS * info->cell_size;
    for (int32_t x = 0; x < map->size[0]; x++) {
        rays[x] = (TerrainRay){
            {map->min[0] + (x + 0.5) * map->pitch, top, map->min[1] + (row + 0.5) * map->pitch},
            {0, -1, 0},
            2 * top};
    }
    TerrainRayOptions options = {
        .lod = (int)CLAMP(log2(map->pitch / info->cell_size), 0, info->max_lod)};
    TerrainRayBatch *batch =
        terrain_rays(cli->client, rays, (size_t)map->size[0], &options, &cli->error);
    for (size_t x = 0; batch && x < MIN(batch->count, (size_t)map->size[0]); x++) {
        const TerrainRayResult *result = &batch->results[x];
        if (result->error)
            cli_fail(cli, result->error->code, "%s", result->error->message);
        MapPoint point = map->points[(size_t)row * (size_t)map->size[0] + x] =
            point_of(info, result->hit);
        map->heights =
            (Range){fmin(map->heights.min, point.height), fmax(map->heights.max, point.height)};
    }
    terrain_free(batch);
}

/* Returns `fallback` for a pixel that is off the map or has no ground. */
static double height_at(const Map *map, int32_t x, int32_t y, double fallback)
{
    if (x < 0 || y < 0 || x >= map->size[0] || y >= map->size[1])
        return fallback;
    double height = map->points[(size_t)y * (size_t)map->size[0] + (size_t)x].height;
    return isnan(height) ? fallback : height;
}

/* Colours one pixel. The light comes from the top left, as is usual on maps, and higher ground is
 * paler. */
static void shade(const Map *map, int32_t x, int32_t y, uint8_t *rgba)
{
    const MapPoint *point = &map->points[(size_t)y * (size_t)map->size[0] + (size_t)x];
    double here = point->height;
    if (isnan(here))
        return;
    Vec3 normal = vec3_normalize(
        vec3(height_at(map, x - 1, y, here) - height_at(map, x + 1, y, here), 2 * map->pitch,
             height_at(map, x, y - 1, here) - height_at(map, x, y + 1, here)));
    double light = 0.25 + MAX(vec3_dot(normal, vec3(-0.5, M_SQRT1_2, -0.5)), 0);
    double paleness = 0.4 * (here - map->heights.min) / (map->heights.max - map->heights.min + 1);
    for (int i = 0; i < 3; i++)
        rgba[i] = (uint8_t)MIN((point->color[i] + (230 - point->color[i]) * paleness) * light, 255);
    rgba[3] = 255;
}

static void draw(Cli *cli, Map *map, FILE *stream)
{
    size_t count = (size_t)map->size[0] * (size_t)map->size[1];
    map->points = calloc(count, sizeof *map->points);
    TerrainRay *rays = calloc((size_t)map->size[0], sizeof *rays);
    uint8_t *pixels = calloc(count, 4);
    bool has_memory = map->points && rays && pixels;
    if (!has_memory)
        cli_fail(cli, TERRAIN_OTHER, "out of memory");
    for (int32_t row = 0; has_memory && cli_ok(cli) && row < map->size[1]; row++) {
        progress_show("rows", (size_t)row, (size_t)map->size[1]);
        cast_row(cli, map, row, rays);
    }
    progress_end();
    for (size_t i = 0; has_memory && i < count; i++)
        shade(map, (int32_t)i % map->size[0], (int32_t)i / map->size[0], pixels + 4 * i);
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = (uint32_t)map->size[0],
                       .height = (uint32_t)map->size[1],
                       .format = PNG_FORMAT_RGBA};
    if (cli_ok(cli) && !png_image_write_to_stdio(&image, stream, 0, pixels, 0, NULL))
        cli_fail(cli, TERRAIN_OTHER, "cannot write the picture: %s", image.message);
    free(pixels);
    free(rays);
    free(map->points);
}

static cJSON *run_map(Cli *cli)
{
    Map map = {.min = {-DEFAULT_RADIUS, -DEFAULT_RADIUS}, .max = {DEFAULT_RADIUS, DEFAULT_RADIUS}};
    int32_t side = DEFAULT_SIDE;
    cli_numbers(cli, "--min", map.min, 2);
    cli_numbers(cli, "--max", map.max, 2);
    cli_integer(cli, "--pixels", 1, MAX_SIDE, &side);
    if (!cli_text(cli, "--min") != !cli_text(cli, "--max"))
        CLI_MISUSED(cli, "--min and --max go together");
    for (int i = 0; i < 2; i++) {
        if (!(map.max[i] - map.min[i] >= 1e-3 && map.max[i] - map.min[i] < 1e12))
            CLI_MISUSED(cli, "--max must be above --min in both x and z, and within the world");
    }
    if (!cli_connect(cli, ROLE_READ))
        return NULL;
    choose_region(cli, &map, side);
    OutputFile file;
    if (output_open(cli, &file, cli_text(cli, "FILE"), 0666))
        draw(cli, &map, file.stream);
    output_close(cli, &file);

    cJSON *result = cJSON_CreateObject();
    cJSON_AddStringToObject(result, "file", cli_text(cli, "FILE"));
    cJSON_AddItemToObject(result, "pixels", cJSON_CreateIntArray(map.size, 2));
    cJSON_AddItemToObject(result, "min", cJSON_CreateDoubleArray(map.min, 2));
    cJSON_AddItemToObject(result, "max", cJSON_CreateDoubleArray(map.max, 2));
    const double heights[] = {map.heights.min, map.heights.max};
    cJSON_AddItemToObject(result, "heights",
                          cJSON_CreateDoubleArray(heights, heights[0] <= heights[1] ? 2 : 0));
    return result;
}

const Command map_command = {
    .name = "map",
    .summary = "Draw a shaded picture from above, with +x to the right and +z down",
    .run = run_map,
    .parameters =
        {
            {"FILE", NULL, "the PNG to write"},
            {"--min", "X,Z", "the top-left corner; default: the heightmap's, or -1000,-1000"},
            {"--max", "X,Z", "the bottom-right corner"},
            {"--pixels", "N", "along the longer side; default 768"},
        },
};
