/* The daemon: a world, served on a listening socket. It belongs to the loop's thread, which owns
 * the sockets and never samples, meshes or touches the disk.
 *
 * Its parts depend one way: net/ moves messages, session/ knows who sent them and what they may
 * spend, and methods/ answers them from the engine. The files here join those up. */
#pragma once

#include "server/net/listener.h"
#include "server/reload.h"

typedef struct Server {
    Service service;
    Listener listener;
    Reloader reloader;

    uv_loop_t loop;
    uv_signal_t signals[3];
    uv_async_t work_ended;
    uv_timer_t sweep; /* for deadlines */
    uv_timer_t grace; /* for stopping */
} Server;

/* Opens the world and listens. The calling thread becomes the loop's. NULL on failure. */
Server *server_open(const Config *config, Error *error);

/* Says that it is ready, and serves until SIGTERM or SIGINT. */
void server_run(Server *server);

/* Requires that no connection is left. */
void server_close(Server *server);
