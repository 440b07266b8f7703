#include "support/daemon.h"

#include <stdio.h>

static Daemon start_at(const char *address, const char *name, const char *config)
{
    const char *program = getenv("TERRAIND");
    char text[128];
    REQUIRE(program);
    snprintf(text, sizeof text, "%s.ini", name);
    const Path path = scratch_write(text, config, strlen(config));

    Daemon daemon = {.data = scratch_path(name)};
    const char *const arguments[] = {program,          "--config", path.text, "--data",
                                     daemon.data.text, "--listen", address,   NULL};
    daemon.process = process_start(arguments, text, sizeof text);
    REQUIRE(sscanf(text, "listening on %63s", daemon.address) == 1);
    return daemon;
}

Daemon daemon_start(const char *name, const char *config)
{
    return start_at("127.0.0.1:0", name, config);
}

void daemon_restart(Daemon *daemon, const char *name, const char *config)
{
    *daemon = start_at(daemon->address, name, config);
}

static TerrainClient *connect_with(const Daemon *daemon, const char *token)
{
    TerrainError error;
    /* Under a sanitizer, a ray that uses up its work can outlast the default timeout. */
    const TerrainOptions options = {daemon->address, .token = token, .timeout_ms = 150000};
    TerrainClient *client = terrain_connect(&options, &error);
    EXPECT(client, "%s", error.message);
    return client;
}

TerrainClient *daemon_connect(const Daemon *daemon)
{
    return connect_with(daemon, NULL);
}

EditToken daemon_edit_token(const Daemon *daemon)
{
    char path[sizeof daemon->data + 16];
    EditToken token;
    snprintf(path, sizeof path, "%s/edit.token", daemon->data.text);
    FILE *file = fopen(path, "r");
    REQUIRE(file && fscanf(file, "%127s", token.text) == 1);
    fclose(file);
    return token;
}

TerrainClient *daemon_connect_editor(const Daemon *daemon)
{
    return connect_with(daemon, daemon_edit_token(daemon).text);
}

void daemon_stop(Daemon *daemon)
{
    assert_int_equal(process_stop(daemon->process), 0);
}

void daemon_kill(Daemon *daemon)
{
    process_kill(daemon->process);
}

void lose_reply(const TerrainClient *client, const char *text)
{
    const int socket = terrain_socket(client);
    char bytes[512];
    for (size_t size = 0; !find_text(bytes, size, text);) {
        REQUIRE(system_wait(socket, false, NO_SOCKET, 30000).is_ready);
        REQUIRE(system_receive(socket, bytes, sizeof bytes, &size, &(Cause){0}));
    }
    system_shut_down(socket);
}
