/* A real terraind on a free loopback port. The program's path comes from $TERRAIND. */
#pragma once

#include <terrain/terrain.h>

#include "client/system/system.h"
#include "support/process.h"
#include "support/test.h"

typedef struct Daemon {
    Process process;
    char address[64];
    Path data;
} Daemon;

/* `name` picks its config file and data folder; the same name finds the same data again. */
Daemon daemon_start(const char *name, const char *config);

/* Starts a daemon that has ended again, on the same address. `name` may be that of another
 * world. */
void daemon_restart(Daemon *daemon, const char *name, const char *config);

typedef struct EditToken {
    char text[128];
} EditToken;

EditToken daemon_edit_token(const Daemon *daemon);

TerrainClient *daemon_connect(const Daemon *daemon);
TerrainClient *daemon_connect_editor(const Daemon *daemon);

/* Stops the daemon, and fails the test unless it exits cleanly. */
void daemon_stop(Daemon *daemon);
void daemon_kill(Daemon *daemon);

/* Sleeps as a game's own loop would. Returns whether the client's socket is ready. */
static inline bool wait_for_socket(const TerrainClient *client, int timeout_ms)
{
    return system_wait(terrain_socket(client), terrain_wants_write(client), NO_SOCKET, timeout_ms)
        .is_ready;
}

static inline void sleep_ms(int milliseconds)
{
    system_wait(NO_SOCKET, false, NO_SOCKET, milliseconds);
}

/* Takes from the client's socket until a reply with this text has come, and cuts the connection. */
void lose_reply(const TerrainClient *client, const char *text);
