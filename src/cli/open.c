/* The link holds a ticket and not the token, since a link shows in the list of processes and in
 * the browser's history. The page trades it at once, and then it is worthless. */
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/cli.h"

enum {
    POLL_MS = 20,
    PATIENCE_MS = 3000,
};

/* A launcher exits soon, but a browser may run on. So one that is still running has succeeded. */
static bool await_success(pid_t child)
{
    for (int waited = 0; waited < PATIENCE_MS; waited += POLL_MS) {
        int status;
        if (waitpid(child, &status, WNOHANG) == child)
            return WIFEXITED(status) && WEXITSTATUS(status) == 0;
        usleep(POLL_MS * 1000);
    }
    return true;
}

static bool launch_browser(char *link)
{
    char *browser = getenv("BROWSER");
    char *const arguments[] = {browser && browser[0] ? browser : "xdg-open", link, NULL};
    posix_spawn_file_actions_t actions;
    pid_t child;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    int status = posix_spawnp(&child, arguments[0], &actions, NULL, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (status == 0 && await_success(child))
        return true;
    fprintf(stderr, "terrainctl: %s %s, so open the link yourself within five minutes\n",
            text_quote_string(arguments[0]).text, status ? "cannot be run" : "failed");
    return false;
}

static cJSON *run_open(Cli *cli)
{
    TerrainTicket *ticket =
        cli_connect(cli, ROLE_EDIT) ? terrain_ticket(cli->client, &cli->error) : NULL;
    if (!ticket)
        return NULL;
    char link[sizeof cli->address + 128];
    const char *host = cli_host_and_port(cli);
    snprintf(link, sizeof link, "%s://%s/#token=%.64s", host == cli->address ? "http" : "https",
             host, ticket->text);
    terrain_free(ticket);

    cJSON *result = cJSON_CreateObject();
    cJSON_AddBoolToObject(result, "opened", !cli_text(cli, "--print") && launch_browser(link));
    cJSON_AddStringToObject(result, "link", link);
    return result;
}

const Command open_command = {
    .name = "open",
    .summary = "Open the viewer, with the right to edit, by a link that works once",
    .run = run_open,
    .parameters = {{"--print", NULL, "only print the link; it lasts five minutes"}},
};
