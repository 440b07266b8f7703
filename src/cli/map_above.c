/* A map from above casts one ray for each pixel, at the level whose cells are about as wide as a
 * pixel. */
#include <stdlib.h>

#include "base/progress.h"
#include "cli/map.h"
#include "core/key.h"

typedef struct MapPoint {
    float height; /* NaN where there is no ground */
    uint8_t color[3];
} MapPoint;

typedef struct Map {
    const MapRequest *request;
    int32_t size[2];
    double pitch; /* a pixel's width in metres */
    MapPoint *points;
    Range heights;
} Map;

static MapPoint point_of(const TerrainInfo *info, const TerrainHit *hit)
{
    MapPoint point = {hit ? (float)hit->position.y : NAN, {0}};
    if (hit)
        memcpy(point.color, map_material(info, hit->material)->color, sizeof point.color);
    return point;
}

static void cast_row(Cli *cli, Map *map, int32_t row, TerrainRay *rays)
{
    const TerrainInfo *info = terrain_info(cli->client);
    const double *min = map->request->min;
    double top = WORLD_CELLS * info->cell_size;
    for (int32_t x = 0; x < map->size[0]; x++) {
        rays[x] =
            (TerrainRay){{min[0] + (x + 0.5) * map->pitch, top, min[1] + (row + 0.5) * map->pitch},
                         {0, -1, 0},
                         2 * top};
    }
    TerrainRayOptions options = {.lod = map_level(info, map->pitch),
                                 .moment = map->request->moment};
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

static void draw(Cli *cli, Map *map, uint8_t *pixels)
{
    size_t count = (size_t)map->size[0] * (size_t)map->size[1];
    map->points = calloc(count, sizeof *map->points);
    TerrainRay *rays = calloc((size_t)map->size[0], sizeof *rays);
    bool has_memory = map->points && rays;
    if (!has_memory)
        cli_fail(cli, TERRAIN_OTHER, "out of memory");
    for (int32_t row = 0; has_memory && cli_ok(cli) && row < map->size[1]; row++) {
        progress_show("rows", (size_t)row, (size_t)map->size[1]);
        cast_row(cli, map, row, rays);
    }
    progress_end();
    for (size_t i = 0; has_memory && i < count; i++)
        shade(map, (int32_t)i % map->size[0], (int32_t)i / map->size[0], pixels + 4 * i);
    free(rays);
    free(map->points);
}

void map_from_above(Cli *cli, const MapRequest *request, Picture *picture, cJSON *result)
{
    const double *min = request->min;
    const double *max = request->max;
    if (!picture_create(cli, picture, max[0] - min[0], max[1] - min[1], request->side))
        return;
    Map map = {request,
               {picture->size[0], picture->size[1]},
               MAX(max[0] - min[0], max[1] - min[1]) / request->side,
               .heights = {INFINITY, -INFINITY}};
    draw(cli, &map, picture->pixels);

    cJSON_AddItemToObject(result, "min", cJSON_CreateDoubleArray(min, 2));
    cJSON_AddItemToObject(result, "max", cJSON_CreateDoubleArray(max, 2));
    const double heights[] = {map.heights.min, map.heights.max};
    cJSON_AddItemToObject(result, "heights",
                          cJSON_CreateDoubleArray(heights, heights[0] <= heights[1] ? 2 : 0));
}
