#include "base/key.h"
#include "cli/cli.h"

static void add_hit(cJSON *result, const TerrainHit *hit)
{
    if (!hit) {
        cJSON_AddNullToObject(result, "hit");
        return;
    }
    cJSON *object = cJSON_AddObjectToObject(result, "hit");
    cJSON_AddNumberToObject(object, "t", hit->t);
    json_add_vector(object, "position", hit->position);
    json_add_vector(object, "normal", hit->normal);
    cJSON_AddStringToObject(object, "material", hit->material);
    cJSON_AddBoolToObject(object, "entering", hit->entering);
}

static cJSON *describe(const TerrainRayResult *ray, TerrainRayMode mode)
{
    cJSON *result = cJSON_CreateObject();
    cJSON_AddNumberToObject(result, "revision", (double)ray->revision);
    if (mode == TERRAIN_RAY_FIRST) {
        cJSON_AddBoolToObject(result, "inside", ray->inside);
        add_hit(result, ray->hit);
    } else if (mode == TERRAIN_RAY_ANY) {
        cJSON_AddBoolToObject(result, "blocked", ray->blocked);
    } else {
        cJSON *spans = cJSON_AddArrayToObject(result, "spans");
        for (size_t i = 0; i < ray->span_count; i++) {
            const double ends[] = {ray->spans[i].t_in, ray->spans[i].t_out};
            cJSON_AddItemToArray(spans, cJSON_CreateDoubleArray(ends, 2));
        }
    }
    return result;
}

static cJSON *run_ray(Cli *cli)
{
    static const char *const modes[] = {"first", "any", "spans", NULL};
    TerrainRay ray = {.t_max = 10000};
    TerrainRayOptions options = {.moment = cli_moment(cli)};
    int mode = TERRAIN_RAY_FIRST;
    cli_vector(cli, "ORIGIN", &ray.origin);
    cli_vector(cli, "DIRECTION", &ray.direction);
    cli_number(cli, "--t-max", &ray.t_max);
    cli_number(cli, "--t-min", &options.t_min);
    cli_choice(cli, "--mode", modes, &mode);
    cli_integer(cli, "--lod", 0, MAX_LOD, &options.lod);
    options.mode = (TerrainRayMode)mode;

    TerrainRayResult *traced =
        cli_connect(cli, ROLE_READ) ? terrain_ray(cli->client, &ray, &options, &cli->error) : NULL;
    cJSON *result = traced ? describe(traced, options.mode) : NULL;
    terrain_free(traced);
    return result;
}

const Command ray_command = {
    .name = "ray",
    .summary = "Cast a ray at the terrain",
    .run = run_ray,
    .parameters =
        {
            {"ORIGIN", NULL, "x,y,z in metres"},
            {"DIRECTION", NULL, "x,y,z; down is 0,-1,0"},
            {"--t-max", "METRES", "where the ray ends; default 10000"},
            {"--t-min", "METRES", "where it starts; default 0"},
            {"--mode", "MODE", "first (the default), any or spans"},
            {"--lod", "N", "the level whose triangles it meets; default 0"},
            {"--at", "REVISION", "read a recent revision; default: the latest"},
        },
};
