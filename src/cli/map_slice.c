/* A slice samples the world at the middle of each pixel. */
#include "base/progress.h"
#include "cli/map.h"
#include "core/key.h"

enum {
    PROBES = 512, /* the columns along the line in which rays look for the ground */
    BATCH_POINTS = 32768,
    MARGIN_CELLS = 8,
};

static const uint8_t air_color[3] = {176, 214, 245};

typedef struct Slice {
    Cli *cli;
    const TerrainInfo *info;
    const MapRequest *request;
    double length;
    Range heights;
    Picture *picture;
    size_t counts[COUNT_OF((TerrainInfo){0}.materials)]; /* of pixels, by material */
} Slice;

static TerrainVec3 point_at(const Slice *slice, double distance, double height)
{
    const double *from = slice->request->from;
    const double *to = slice->request->to;
    const double t = distance / slice->length;
    return (TerrainVec3){from[0] + t * (to[0] - from[0]), height, from[1] + t * (to[1] - from[1])};
}

/* Returns the heights at which vertical rays along the line first cross the surface. The range is
 * empty if none does. A ray that fails is left out, since the heights are only a default. */
static Range probe(const Slice *slice, double start, double end)
{
    const double pitch = slice->length / PROBES;
    TerrainRay rays[PROBES];
    for (int i = 0; i < PROBES; i++) {
        rays[i] = (TerrainRay){point_at(slice, (i + 0.5) * pitch, start),
                               {0, end > start ? 1 : -1, 0},
                               fabs(end - start)};
    }
    const TerrainRayOptions options = {.lod = map_level(slice->info, pitch),
                                       .moment = slice->request->moment};
    TerrainRayBatch *batch =
        terrain_rays(slice->cli->client, rays, PROBES, &options, &slice->cli->error);
    Range found = {INFINITY, -INFINITY};
    for (size_t i = 0; batch && i < batch->count; i++) {
        const TerrainHit *hit = batch->results[i].hit;
        if (hit)
            found = (Range){fmin(found.min, hit->position.y), fmax(found.max, hit->position.y)};
    }
    terrain_free(batch);
    return found;
}

/* Rays from below find the deepest cave, or the underside of a planet or an island. They start no
 * deeper than the line is long, because caves may go down for ever. */
static Range choose_heights(const Slice *slice)
{
    const double extent = WORLD_CELLS * slice->info->cell_size;
    const Range tops = probe(slice, extent, -extent);
    /* A surface at the end of the world means that the world is solid, with caves at most. */
    if (tops.min > tops.max || tops.max > extent / 2)
        return (Range){-slice->length / 4, slice->length / 4};
    const double start = tops.min - slice->length;
    const double lowest = probe(slice, start, tops.max).min;
    const bool is_bottomless = lowest < start + slice->length / 16;
    /* Ore makes no surface, so some depth is shown even where there is no cave. */
    const double low =
        is_bottomless ? tops.min - slice->length / 4 : fmin(lowest, tops.min - slice->length / 16);
    const double margin =
        fmax((tops.max - low) / 10, fmin(MARGIN_CELLS * slice->info->cell_size, slice->length / 4));
    return (Range){low - margin, tops.max + margin};
}

static void paint(Slice *slice, const TerrainSample *sample, uint8_t *rgba)
{
    const uint8_t *color = air_color;
    if (sample->solid && sample->material) {
        const TerrainMaterial *material = map_material(slice->info, sample->material);
        slice->counts[material - slice->info->materials]++;
        color = material->color;
    }
    memcpy(rgba, color, 3);
    rgba[3] = 255;
}

/* Draws `count` pixels from `first` on, in reading order. */
static void draw_batch(Slice *slice, size_t first, size_t count, TerrainVec3 *points)
{
    const Picture *picture = slice->picture;
    const size_t width = (size_t)picture->size[0];
    for (size_t i = 0; i < count; i++) {
        const size_t row = (first + i) / width;
        const size_t column = (first + i) % width;
        points[i] = point_at(slice, ((double)column + 0.5) * slice->length / picture->size[0],
                             slice->heights.max - ((double)row + 0.5) *
                                                      (slice->heights.max - slice->heights.min) /
                                                      picture->size[1]);
    }
    const TerrainSampleQuery query = {points, count, slice->request->moment};
    TerrainSamples *samples = terrain_sample(slice->cli->client, &query, &slice->cli->error);
    for (size_t i = 0; samples && i < MIN(samples->count, count); i++)
        paint(slice, &samples->items[i], picture->pixels + 4 * (first + i));
    terrain_free(samples);
}

static void draw(Slice *slice)
{
    const size_t count = (size_t)slice->picture->size[0] * (size_t)slice->picture->size[1];
    TerrainVec3 *points = calloc(BATCH_POINTS, sizeof *points);
    if (!points)
        cli_fail(slice->cli, TERRAIN_OTHER, "out of memory");
    for (size_t first = 0; points && cli_ok(slice->cli) && first < count; first += BATCH_POINTS) {
        progress_show("pixels", first, count);
        draw_batch(slice, first, MIN(count - first, BATCH_POINTS), points);
    }
    progress_end();
    free(points);
}

static void describe(const Slice *slice, cJSON *result)
{
    const double heights[] = {slice->heights.min, slice->heights.max};
    const double pixel_area = slice->length / slice->picture->size[0] * (heights[1] - heights[0]) /
                              slice->picture->size[1];
    cJSON_AddItemToObject(result, "from", cJSON_CreateDoubleArray(slice->request->from, 2));
    cJSON_AddItemToObject(result, "to", cJSON_CreateDoubleArray(slice->request->to, 2));
    cJSON_AddItemToObject(result, "heights", cJSON_CreateDoubleArray(heights, 2));
    cJSON *areas = cJSON_AddObjectToObject(result, "areas");
    for (size_t id = 0; id < COUNT_OF(slice->counts); id++) {
        const char *name = slice->info->materials[id].name;
        if (name && slice->counts[id] > 0)
            cJSON_AddNumberToObject(areas, name, (double)slice->counts[id] * pixel_area);
    }
}

void map_slice(Cli *cli, const MapRequest *request, Picture *picture, cJSON *result)
{
    Slice slice = {
        .cli = cli,
        .info = terrain_info(cli->client),
        .request = request,
        .length = hypot(request->to[0] - request->from[0], request->to[1] - request->from[1]),
        .heights = {request->heights[0], request->heights[1]},
        .picture = picture,
    };
    if (!request->has_heights)
        slice.heights = choose_heights(&slice);
    if (!picture_create(cli, picture, slice.length, slice.heights.max - slice.heights.min,
                        request->side))
        return;
    draw(&slice);
    describe(&slice, result);
}
