/* Finds the daemon, and the token for it. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/cli.h"
#include "client/internal.h"
#include "config/server.h"
#include "core/lattice.h"

static bool is_this_machine(const char *address)
{
    static const char *const names[] = {"127.0.0.1", "localhost", "::1", NULL};
    Address parts;
    return text_address(address, &parts, &(Error){0}) &&
           text_find(names, parts.host, strlen(parts.host)) >= 0;
}

/* Writes the address at which this machine reaches a daemon that listens on `listen`. */
static void local_address(const Address *listen, char *address, size_t size)
{
    const char *host = listen->host;
    host = strcmp(host, "0.0.0.0") == 0 ? "127.0.0.1" : strcmp(host, "::") == 0 ? "::1" : host;
    snprintf(address, size, strchr(host, ':') ? "[%s]:%s" : "%s:%s", host, listen->port);
}

static void read_token(Cli *cli, const char *path)
{
    Error cause;
    if (!token_read(path, &cli->token, &cause))
        cli_fail(cli, TERRAIN_UNAUTHORIZED, "%s; name the world with --config or --data",
                 cause.message);
}

TerrainClient *cli_new_client(Cli *cli)
{
    const TerrainOptions options = {cli->address, cli->token.text[0] ? cli->token.text : NULL,
                                    cli->is_patient ? -1 : 0, .no_reconnect = cli->is_patient};
    const TerrainNetwork network = {.ca_file = cli_text(cli, "--ca-file")};
    return terrain_connect_over(&options, &network, &cli->error);
}

const char *cli_host_and_port(const Cli *cli)
{
    const char *scheme_end = strstr(cli->address, "://");
    return scheme_end ? scheme_end + strlen("://") : cli->address;
}

bool cli_connect(Cli *cli, Role role)
{
    const char *token_file = cli_text(cli, "--token-file");
    Flags world = {.config = cli_text(cli, "--config"), .data = cli_text(cli, "--data")};
    bool names_world = world.config || world.data;
    const char *token = names_world ? NULL : getenv("TERRAIN_TOKEN");
    const char *server = cli_text(cli, "--server");
    server = server || world.config ? server : getenv("TERRAIN_SERVER");
    snprintf(cli->address, sizeof cli->address, "%s", server ? server : "127.0.0.1:7373");
    snprintf(cli->token.text, sizeof cli->token.text, "%s", token ? token : "");
    if (token && !token_file && strlen(token) > MAX_TOKEN)
        cli_fail(cli, TERRAIN_BAD_REQUEST, "$TERRAIN_TOKEN is longer than %d bytes", MAX_TOKEN);

    /* The default world's token is never sent to another machine. */
    bool by_default =
        !token && !token_file && role == ROLE_EDIT && is_this_machine(cli_host_and_port(cli));
    if (names_world || by_default) {
        ServerConfig config;
        Error cause;
        if (!server_config_load(&config, &world, &cause))
            cli_fail(cli, TERRAIN_BAD_REQUEST, "%s", cause.message);
        else if (!token_file)
            read_token(cli, config.token_files[role]);
        if (!server)
            local_address(&config.listen, cli->address, sizeof cli->address);
        server_config_free(&config);
    }
    if (token_file)
        read_token(cli, token_file);
    if (cli_ok(cli))
        cli->client = cli_new_client(cli);
    if (cli->error.code == TERRAIN_UNAUTHORIZED && by_default && !names_world &&
        cli->token.text[0]) {
        cli->error.code = TERRAIN_OK;
        cli_fail(cli, TERRAIN_UNAUTHORIZED,
                 "the default world's token is not one of this world's; "
                 "add the --config or --data that the daemon was started with");
    }
    if (cli->client)
        cli->epoch = terrain_info(cli->client)->epoch;
    return cli_ok(cli);
}

void cli_check_epoch(Cli *cli)
{
    if (strcmp(cli->epoch, terrain_info(cli->client)->epoch) != 0)
        cli_fail(cli, TERRAIN_EXPIRED, "the world was replaced meanwhile; try again");
}

bool cli_set_lattice(Cli *cli, TerrainClient *client, bool is_on)
{
    terrain_set_lattice(client, is_on);
    if (is_on && !client_uses_lattice(client))
        cli_fail(cli, TERRAIN_BAD_REQUEST, "the daemon lacks version %d of the lattice format",
                 LATTICE_VERSION);
    return cli_ok(cli);
}
