#include <stdio.h>
#include <stdlib.h>

#include "cli/cli.h"

enum {
    EXIT_USAGE = 2
};

static const Command *const commands[] = {
    &open_command,   &info_command,   &chunk_command,  &ray_command,     &height_command,
    &sample_command, &sweep_command,  &map_command,    &export_command,  &dig_command,
    &build_command,  &paint_command,  &smooth_command, &flatten_command, &watch_command,
    &log_command,    &backup_command, &stats_command,  &load_command,    NULL,
};

static void report_failure(const Cli *cli)
{
    if (cli_text(cli, "--json")) {
        cJSON *result = cJSON_CreateObject();
        const char *const parts[] = {terrain_code_name(cli->error.code), cli->error.message};
        cJSON_AddItemToObject(result, "error", cJSON_CreateStringArray(parts, 2));
        cli_print(cli, result);
        cJSON_Delete(result);
    }
    fprintf(stderr, "terrainctl: %s\n", cli->error.message);
    if (cli->misused) {
        fprintf(stderr, "Try terrainctl %s%s--help.\n", cli->command ? cli->command->name : "",
                cli->command ? " " : "");
    }
}

static void run(Cli *cli)
{
    if (cli_text(cli, "--version")) {
        puts("terrainctl " TERRAIN_VERSION);
    } else if (cli_text(cli, "--help")) {
        cli_print_help(cli, commands);
    } else {
        cJSON *result = cli->command->run(cli);
        if (result && cli_ok(cli))
            cli_print(cli, result);
        cJSON_Delete(result);
    }
    cli_flush(cli);
}

int main(int argc, char **argv)
{
    Cli cli = {0};
    cli_parse(&cli, commands, argc, argv);
    if (cli_ok(&cli))
        run(&cli);
    terrain_close(cli.client);
    if (cli_ok(&cli))
        return EXIT_SUCCESS;
    report_failure(&cli);
    return cli.misused ? EXIT_USAGE : EXIT_FAILURE;
}
