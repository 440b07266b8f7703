/* `height` and `sample`. */
#include "cli/cli.h"

static cJSON *run_height(Cli *cli)
{
    double place[2] = {0};
    cli_numbers(cli, "PLACE", place, 2);
    TerrainHeightQuery query = {.columns = &(TerrainColumn){place[0], place[1]},
                                .count = 1,
                                .has_below = cli_text(cli, "--below"),
                                .moment = cli_moment(cli)};
    cli_number(cli, "--below", &query.below);
    TerrainHeights *heights =
        cli_connect(cli, ROLE_READ) ? terrain_height(cli->client, &query, &cli->error) : NULL;
    cJSON *result = heights && heights->count ? json_at_revision(heights->revision) : NULL;
    if (result) {
        cJSON_AddItemToObject(result, "height",
                              heights->items->found ? cJSON_CreateNumber(heights->items->y)
                                                    : cJSON_CreateNull());
    }
    terrain_free(heights);
    return result;
}

static cJSON *run_sample(Cli *cli)
{
    TerrainVec3 point = {0};
    cli_vector(cli, "PLACE", &point);
    TerrainSampleQuery query = {&point, 1, cli_moment(cli)};
    TerrainSamples *samples =
        cli_connect(cli, ROLE_READ) ? terrain_sample(cli->client, &query, &cli->error) : NULL;
    cJSON *result = samples && samples->count ? json_at_revision(samples->revision) : NULL;
    if (result) {
        const char *material = samples->items->material;
        cJSON_AddBoolToObject(result, "solid", samples->items->solid);
        cJSON_AddItemToObject(result, "material",
                              material ? cJSON_CreateString(material) : cJSON_CreateNull());
    }
    terrain_free(samples);
    return result;
}

static const Command height_command = {
    .name = "height",
    .summary = "Find the height of the ground",
    .run = run_height,
    .parameters =
        {
            {"PLACE", NULL, "x,z in metres"},
            {"--below", "METRES", "look only at or under this height, as in a cave"},
            AT_PARAMETER,
        },
};

static const Command sample_command = {
    .name = "sample",
    .summary = "Tell whether a point is solid, and of what",
    .run = run_sample,
    .parameters = {{"PLACE", NULL, "x,y,z in metres"}, AT_PARAMETER},
};

const Command *const probe_commands[] = {&height_command, &sample_command, NULL};
