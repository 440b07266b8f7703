/* `ray` and `sweep`. */
#include "cli/solids.h"
#include "core/key.h"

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
    if (hit->shape >= 0)
        cJSON_AddNumberToObject(object, "shape", hit->shape);
}

static cJSON *describe(const TerrainRayResult *ray, TerrainRayMode mode)
{
    cJSON *result = json_at_revision(ray->revision);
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

static TerrainRay read_path(Cli *cli)
{
    TerrainRay ray = {.t_max = 10000};
    cli_vector(cli, "ORIGIN", &ray.origin);
    cli_vector(cli, "DIRECTION", &ray.direction);
    cli_number(cli, "--t-max", &ray.t_max);
    return ray;
}

static cJSON *run_ray(Cli *cli)
{
    static const char *const modes[] = {"first", "any", "spans", NULL};
    static const char *const surfaces[] = {"mesh", "field", NULL};
    TerrainRay ray = read_path(cli);
    CliSolids solids = cli_solids(cli, "--shapes");
    TerrainRayOptions options = {
        .moment = cli_moment(cli), .shapes = solids.items, .shape_count = solids.count};
    int mode = TERRAIN_RAY_FIRST;
    int surface = TERRAIN_MESH;
    cli_choice(cli, "--surface", surfaces, &surface);
    cli_number(cli, "--t-min", &options.t_min);
    cli_choice(cli, "--mode", modes, &mode);
    cli_integer(cli, "--lod", 0, MAX_LOD, &options.lod);
    options.mode = (TerrainRayMode)mode;
    options.surface = (TerrainSurface)surface;

    TerrainRayResult *traced =
        cli_connect(cli, ROLE_READ) ? terrain_ray(cli->client, &ray, &options, &cli->error) : NULL;
    cJSON *result = traced ? describe(traced, options.mode) : NULL;
    terrain_free(traced);
    cli_solids_free(&solids);
    return result;
}

static cJSON *run_sweep(Cli *cli)
{
    TerrainSweep sweep = {.path = read_path(cli), .radius = 0.5, .moment = cli_moment(cli)};
    cli_number(cli, "--radius", &sweep.radius);
    cli_number(cli, "--half-height", &sweep.half_height);
    CliSolids solids = cli_solids(cli, "--shapes");
    TerrainFullSweep full = {sweep, {0, 1, 0}, solids.items, solids.count};
    cli_vector(cli, "--up", &full.up);
    TerrainRayResult *swept =
        cli_connect(cli, ROLE_READ) ? terrain_full_sweep(cli->client, &full, &cli->error) : NULL;
    cli_solids_free(&solids);
    cJSON *result = swept ? describe(swept, TERRAIN_RAY_FIRST) : NULL;
    terrain_free(swept);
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
            {"--surface", "SURFACE", "mesh (the default), or field for the true surface"},
            {"--shapes", "JSON", "as in " SHAPES_EXAMPLE},
            AT_PARAMETER,
        },
};

const Command sweep_command = {
    .name = "sweep",
    .summary = "Move a sphere or a capsule until it touches the terrain",
    .run = run_sweep,
    .parameters =
        {
            {"ORIGIN", NULL, "x,y,z of its centre, in metres"},
            {"DIRECTION", NULL, "x,y,z; down is 0,-1,0"},
            {"--t-max", "METRES", "how far it moves; default 10000"},
            {"--radius", "METRES", "default 0.5"},
            {"--half-height", "METRES", "from the centre to the middle of a cap; default 0"},
            {"--up", "X,Y,Z", "the capsule's axis; default 0,1,0"},
            {"--shapes", "JSON", "obstacles, as in " SHAPES_EXAMPLE},
            AT_PARAMETER,
        },
};
