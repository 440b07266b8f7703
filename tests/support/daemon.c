#include "support/daemon.h"

#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "config/token.h"

static Daemon start_at(const char *address, const char *name, const char *config)
{
    const char *program = getenv("TERRAIND");
    char file[128];
    int output[2];
    REQUIRE(program && pipe(output) == 0);
    snprintf(file, sizeof file, "%s.ini", name);
    Path path = scratch_write(file, config, strlen(config));

    Daemon daemon = {.data = scratch_path(name), .pid = fork()};
    if (daemon.pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        dup2(output[1], STDOUT_FILENO);
        execl(program, program, "--config", path.text, "--data", daemon.data.text, "--listen",
              address, NULL);
        _exit(127);
    }
    close(output[1]);
    FILE *lines = fdopen(output[0], "r");
    REQUIRE(lines && fscanf(lines, "listening on %63s", daemon.address) == 1);
    fclose(lines);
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

TerrainClient *daemon_connect_editor(const Daemon *daemon)
{
    char path[sizeof daemon->data + 16];
    Token token;
    snprintf(path, sizeof path, "%s/edit.token", daemon->data.text);
    REQUIRE(token_read(path, &token, &(Error){0}));
    return connect_with(daemon, token.text);
}

void daemon_stop(Daemon *daemon)
{
    int status;
    REQUIRE(kill(daemon->pid, SIGTERM) == 0 && waitpid(daemon->pid, &status, 0) == daemon->pid);
    assert_int_equal(status, 0);
}

void daemon_kill(Daemon *daemon)
{
    REQUIRE(kill(daemon->pid, SIGKILL) == 0 && waitpid(daemon->pid, NULL, 0) == daemon->pid);
}
