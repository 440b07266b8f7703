/* The daemon's state. It belongs to the loop thread, except where a field says otherwise.
 * That thread owns the sockets, and never samples, meshes or touches the disk. */
#pragma once

#include <uv.h>

#include "base/endpoint.h"
#include "config/config.h"
#include "jobs/pool.h"
#include "server/tokens.h"
#include "wire/value.h"

typedef struct Counters {
    uint64_t connections;
    uint64_t connections_refused;
    uint64_t protocol_errors;
    uint64_t requests;
    uint64_t errors;
    uint64_t cancelled;
    uint64_t chunk_hits;
    uint64_t chunk_misses;
    uint64_t queries;
    uint64_t edits;
    uint64_t view_commits;
    uint64_t view_chunks;
    uint64_t bytes_in;
    uint64_t bytes_out;
} Counters;

typedef struct Server {
    const Config *config; /* any thread */
    World world;          /* any thread, as its parts allow */
    Pool *pool;
    Pool *clerk;        /* one thread for slow reads of the store: the log, and backups */
    Store *clerk_store; /* that thread's */
    Tokens tokens;
    Role anonymous;
    uint64_t announced; /* the last revision that views and watches were told of */

    uv_loop_t loop;
    uv_tcp_t listener;
    uv_signal_t signals[2];
    uv_async_t work_ended;
    uv_idle_t turn;   /* active while `waiting` has connections */
    uv_timer_t sweep; /* for deadlines */
    uv_timer_t pace;  /* for views that have used up their rate */
    uv_timer_t grace;
    bool stopping;

    struct cds_list_head connections;
    struct cds_list_head waiting; /* for another turn */
    struct cds_list_head
        strangers; /* that must show a token, or finish an HTTP request; oldest first */
    struct cds_list_head early; /* tasks that wait for a revision */
    struct cds_list_head watches, views;
    size_t connection_count;
    size_t connection_limit;

    Counters counters;
    int64_t started_at;
    msgpack_zone zone; /* holds the message in hand */
    char read_buffer[64 * KIB];
} Server;

/* Serves until SIGTERM or SIGINT. False if it could not start. */
bool server_run(const Config *config, Error *error);

/* Ends the loop if the daemon is stopping and nothing is left to finish. */
void server_check_stopped(Server *server);

static inline const Materials *server_materials(const Server *server)
{
    return &server->config->world.definition.materials;
}

static inline double server_cell_size(const Server *server)
{
    return server->config->world.field.cell_size;
}
