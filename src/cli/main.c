#include <assert.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/cli.h"

enum {
    EXIT_USAGE = 2,
    MAX_COMMANDS = 64,
};

/* Returns every command, in the order of the help. The list ends with NULL. */
static const Command *const *list_commands(void)
{
    static const Command *const first[] = {&open_command, &info_command, &chunk_command,
                                           &ray_command, NULL};
    static const Command *const last[] = {
        &sweep_command,   &move_command,  &map_command,    &export_command,
        &dig_command,     &build_command, &paint_command,  &smooth_command,
        &flatten_command, &erode_command, &grow_command,   &restore_command,
        &copy_command,    &paste_command, &undo_command,   &watch_command,
        &log_command,     &prune_command, &backup_command, &grant_command,
        &revoke_command,  &stats_command, &load_command,   NULL};
    static const Command *const *const groups[] = {first, probe_commands, last, NULL};
    static const Command *commands[MAX_COMMANDS + 1];
    size_t count = 0;
    for (size_t group = 0; groups[group]; group++) {
        for (const Command *const *command = groups[group]; *command; command++) {
            assert(count < MAX_COMMANDS);
            commands[count++] = *command;
        }
    }
    return commands;
}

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

static void run(Cli *cli, const Command *const *commands)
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
    const Command *const *commands = list_commands();
    Cli cli = {0};
    cli_parse(&cli, commands, argc, argv);
    if (cli_ok(&cli))
        run(&cli, commands);
    terrain_close(cli.client);
    if (cli_ok(&cli))
        return EXIT_SUCCESS;
    report_failure(&cli);
    return cli.misused ? EXIT_USAGE : EXIT_FAILURE;
}
