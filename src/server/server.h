/* The daemon: a world, served on a listening socket. It belongs to the loop's thread, which owns
 * the sockets and never samples, meshes or touches the disk.
 *
 * Its parts depend one way: net/ moves messages, session/ knows who sent them and what they may
 * spend, and methods/ answers them from the engine. The files here join those up. */
#pragma once

#include "server/net/listener.h"
#include "server/reload.h"
#include "server/watcher.h"

typedef struct Server {
    Service service;
    Listener listener;
    Reloader reloader;
    bool is_stopping;

    /* These are NULL without --watch. */
    Watcher *watcher;
    WorldConfig *served_world; /* the config's own */
    WorldConfig *next_world;   /* the watcher's; set while the connections wind down for it */

    uv_loop_t loop;
    uv_signal_t signals[3];
    uv_async_t work_ended;
    uv_timer_t sweep; /* for deadlines */
    uv_timer_t grace; /* for connections that are winding down */
} Server;

/* Opens the world and listens. The calling thread becomes the loop's. NULL on failure. */
Server *server_open(const Config *config, Error *error);

/* From now on, a save of the config's files replaces `config->world`, and the world that is served.
 * The config must be the server's own, and the flags must outlast the server. */
bool server_watch(Server *server, Config *config, const Flags *flags, Error *error);

/* Says that it is ready, and serves until SIGTERM or SIGINT. It fails only if, after a save, it can
 * open neither the new world nor the last. */
bool server_run(Server *server, Error *error);

/* Requires that no connection is left. */
void server_close(Server *server);
