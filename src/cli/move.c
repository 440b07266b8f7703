/* `move`. */
#include "cli/solids.h"

static TerrainBody read_body(Cli *cli)
{
    TerrainBody body = {.radius = 0.4, .half_height = 0.5, .up = {0, 1, 0}};
    cli_vector(cli, "POSITION", &body.position);
    cli_vector(cli, "MOTION", &body.motion);
    cli_number(cli, "--radius", &body.radius);
    cli_number(cli, "--half-height", &body.half_height);
    cli_vector(cli, "--up", &body.up);
    cli_number(cli, "--step", &body.step);
    cli_number(cli, "--max-slope", &body.max_slope);
    body.has_step = cli_text(cli, "--step") != NULL;
    body.has_max_slope = cli_text(cli, "--max-slope") != NULL;
    return body;
}

static cJSON *describe(uint64_t revision, const TerrainMoved *moved)
{
    cJSON *result = json_at_revision(revision);
    json_add_vector(result, "position", moved->position);
    cJSON_AddBoolToObject(result, "grounded", moved->grounded);
    if (moved->material) {
        json_add_vector(result, "normal", moved->normal);
        cJSON_AddStringToObject(result, "material", moved->material);
    } else {
        cJSON_AddNullToObject(result, "normal");
        cJSON_AddNullToObject(result, "material");
    }
    cJSON_AddBoolToObject(result, "ceiling", moved->ceiling);
    cJSON_AddBoolToObject(result, "stuck", moved->stuck);
    return result;
}

static cJSON *run_move(Cli *cli)
{
    const TerrainBody body = read_body(cli);
    CliSolids solids = cli_solids(cli, "--shapes");
    const TerrainMove move = {&body, 1, solids.items, solids.count, cli_moment(cli)};
    TerrainMoves *moves =
        cli_connect(cli, ROLE_READ) ? terrain_move(cli->client, &move, &cli->error) : NULL;
    cJSON *result = moves && moves->count > 0 ? describe(moves->revision, moves->results) : NULL;
    terrain_free(moves);
    cli_solids_free(&solids);
    return result;
}

const Command move_command = {
    .name = "move",
    .summary = "Walk a body for one tick",
    .run = run_move,
    .parameters =
        {
            {"POSITION", NULL, "x,y,z of its centre, in metres"},
            {"MOTION", NULL, "x,y,z that it wants to go, gravity included"},
            {"--radius", "METRES", "default 0.4"},
            {"--half-height", "METRES", "from the centre to the middle of a cap; default 0.5"},
            {"--up", "X,Y,Z", "default 0,1,0"},
            {"--step", "METRES", "the highest ledge that it walks up; default 0.4"},
            {"--max-slope", "DEGREES", "the steepest slope that it walks on; default 50"},
            {"--shapes", "JSON", "obstacles, as in " SHAPES_EXAMPLE},
            AT_PARAMETER,
        },
};
