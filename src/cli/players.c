/* `grant` and `revoke`. */
#include "cli/cli.h"

/* To libterrain 0 means the default, which for a bound would allow more than was asked. */
static void read_positive(Cli *cli, const char *name, double *number)
{
    cli_number(cli, name, number);
    if (cli_text(cli, name) && *number <= 0)
        CLI_MISUSED(cli, "%s must be above 0", name);
}

static cJSON *run_grant(Cli *cli)
{
    static const char *const roles[] = {"view", "read", NULL};
    TerrainGrant grant = {.subject = cli_text(cli, "SUBJECT")};
    int role = 0;
    int32_t max_views = 0;
    double corners[6] = {0};
    read_positive(cli, "--ttl", &grant.ttl);
    cli_choice(cli, "--role", roles, &role);
    cli_numbers(cli, "--box", corners, COUNT_OF(corners));
    read_positive(cli, "--max-radius", &grant.max_radius);
    read_positive(cli, "--max-near", &grant.max_near);
    cli_integer(cli, "--max-views", 1, INT32_MAX, &max_views);
    read_positive(cli, "--max-rate", &grant.max_rate);
    const TerrainBox box = {{corners[0], corners[1], corners[2]},
                            {corners[3], corners[4], corners[5]}};
    grant.may_read = role == 1;
    grant.box = cli_text(cli, "--box") ? &box : NULL;
    grant.max_views = (uint32_t)max_views;

    TerrainToken *token =
        cli_connect(cli, ROLE_EDIT) ? terrain_grant(cli->client, &grant, &cli->error) : NULL;
    cJSON *result = token && cli_text(cli, "--json") ? cJSON_CreateObject() : NULL;
    if (result)
        cJSON_AddStringToObject(result, "token", token->text);
    else if (token)
        cli_print_text_line(token->text);
    terrain_free(token);
    return result;
}

static cJSON *run_revoke(Cli *cli)
{
    const char *subject = cli_text(cli, "SUBJECT");
    if (!cli_connect(cli, ROLE_EDIT) || !terrain_revoke(cli->client, subject, &cli->error))
        return NULL;
    cJSON *result = cJSON_CreateObject();
    cJSON_AddStringToObject(result, "revoked", subject);
    return result;
}

const Command grant_command = {
    .name = "grant",
    .summary = "Make a player's token, and print it",
    .run = run_grant,
    .parameters =
        {
            {"SUBJECT", NULL, "the player's name or number"},
            {"--ttl", "SECONDS", "how long the token lasts; default: 3600"},
            {"--role", "ROLE", "view, or read to allow queries too; default: view"},
            {"--box", "X0,Y0,Z0,X1,Y1,Z1", "where a view's position must lie; default: anywhere"},
            {"--max-radius", "METRES", "the largest radius of a view; default: no limit"},
            {"--max-near", "METRES", "the largest near of a view; default: 128"},
            {"--max-views", "COUNT", "how many views the player may have; default: 4"},
            {"--max-rate", "BYTES", "how much the player is sent a second; default: no limit"},
        },
};

const Command revoke_command = {
    .name = "revoke",
    .summary = "End all the tokens that a player has",
    .run = run_revoke,
    .parameters = {{"SUBJECT", NULL, "the player's name or number"}},
};
