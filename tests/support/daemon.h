/* A real terraind on a free loopback port. The program's path comes from $TERRAIND. */
#pragma once

#include <sys/types.h>
#include <terrain/terrain.h>

#include "support/test.h"

typedef struct Daemon {
    pid_t pid;
    char address[64];
    Path data;
} Daemon;

/* `name` picks its config file and data folder; the same name finds the same data again. */
Daemon daemon_start(const char *name, const char *config);

/* Starts a daemon that has ended again, on the same address. `name` may be that of another
 * world. */
void daemon_restart(Daemon *daemon, const char *name, const char *config);

TerrainClient *daemon_connect(const Daemon *daemon);
TerrainClient *daemon_connect_editor(const Daemon *daemon);

/* Stops the daemon, and fails the test unless it exits cleanly. */
void daemon_stop(Daemon *daemon);
void daemon_kill(Daemon *daemon);
