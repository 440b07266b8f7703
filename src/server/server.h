/* The daemon's state. It belongs to the loop thread, except where a field says otherwise.
 * That thread owns the sockets, and never samples, meshes or touches the disk. */
#pragma once

#include <uv.h>

#include "base/endpoint.h"
#include "config/config.h"
#include "engine/jobs/pool.h"
#include "engine/view/plan.h"
#include "server/metrics.h"
#include "server/tokens.h"
#include "wire/value.h"

enum {
    NEWS_KEPT = 1024
};

typedef struct NewsItem {
    Extent written;
    bool is_studied; /* so the rest is set */
    AffectedChunks affected;
    int top; /* see affected_top_lod() */
} NewsItem;

/* What views and watches have been told of. The timeline may be a little ahead of it. */
typedef struct News {
    uint64_t revision;
    uint64_t spread;           /* the revision at the last news_spread() */
    NewsItem items[NEWS_KEPT]; /* by revision, in a ring */
} News;

struct Server {
    const Config *config; /* any thread */
    World world;          /* any thread, as its parts allow */
    Pool *pool;
    Pool *clerk;        /* one thread for slow reads of the store: the log, and backups */
    Store *clerk_store; /* that thread's */
    Tokens tokens;
    Role anonymous;
    News news;

    uv_loop_t loop;
    uv_tcp_t listener;
    uv_signal_t signals[3];
    uv_async_t work_ended;
    uv_idle_t turn;   /* active while `waiting` has connections */
    uv_timer_t sweep; /* for deadlines */
    uv_timer_t pace;  /* for views that have used up their rate */
    uv_timer_t grace;
    bool stopping;
    bool accept_is_owed; /* libuv offers no more connections until the last is taken */
    int reloads_wanted;

    struct cds_list_head connections;
    struct cds_list_head waiting; /* for another turn */
    struct cds_list_head early;   /* tasks that wait for a revision */
    struct cds_list_head watches, views;
    size_t connection_count;
    size_t connection_limit;
    size_t buffer_bytes, work_bytes; /* see quota.h */
    size_t edits_pending;

    Counters counters;
    int64_t started_at;
    Buffer spare_output; /* lent to each connection for its turn, so that few replies allocate */
    msgpack_zone zone;   /* holds the message in hand */
    char read_buffer[64 * KIB];
};

/* Opens the world and listens. The calling thread becomes the loop's. NULL on failure. */
Server *server_open(const Config *config, Error *error);

/* Says that it is ready, and serves until SIGTERM or SIGINT. */
void server_run(Server *server);

/* Requires that no connection is left. */
void server_close(Server *server);

/* Why it cannot do all of its job, or NULL. */
const char *server_problem(const Server *server);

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
