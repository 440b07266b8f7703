/* `copy`. */
#include "cli/file.h"

static cJSON *run_copy(Cli *cli)
{
    TerrainCopyQuery query = {.moment = cli_moment(cli)};
    cli_vector(cli, "--min", &query.box.min);
    cli_vector(cli, "--max", &query.box.max);
    if (!cli_text(cli, "--min") || !cli_text(cli, "--max"))
        CLI_MISUSED(cli, "copy needs --min and --max");
    TerrainCopy *copy =
        cli_connect(cli, ROLE_READ) ? terrain_copy(cli->client, &query, &cli->error) : NULL;
    if (!copy)
        return NULL;
    OutputFile file;
    if (output_open(cli, &file, cli_text(cli, "FILE"), 0666))
        fwrite(copy->data.data, 1, copy->data.size, file.stream);
    output_close(cli, &file);

    cJSON *result = cJSON_CreateObject();
    cJSON_AddStringToObject(result, "file", file.path);
    cJSON_AddNumberToObject(result, "revision", (double)copy->revision);
    cJSON_AddNumberToObject(result, "bytes", (double)copy->data.size);
    terrain_free(copy);
    return result;
}

const Command copy_command = {
    .name = "copy",
    .summary = "Copy a box of ground to a file, for paste",
    .run = run_copy,
    .parameters =
        {
            {"FILE", NULL, "where to write the prefab"},
            {"--min", "X,Y,Z", "the box's low corner; required"},
            {"--max", "X,Y,Z", "its high corner, which is left out; required"},
            AT_PARAMETER,
        },
};
