#include "server/server.h"

#include <inttypes.h>
#include <netdb.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "base/log.h"
#include "server/call.h"
#include "server/keepalive.h"
#include "server/limits.h"
#include "server/news.h"
#include "server/quota.h"
#include "server/reload.h"
#include "server/service.h"
#include "server/stream.h"

enum {
    SPARE_DESCRIPTORS = 48,
};

static void on_connection(uv_stream_t *listener, int status)
{
    if (status < 0)
        log_write(LOG_WARNING, "cannot accept a connection: %s", uv_strerror(status));
    else
        connection_accept(listener->loop->data);
}

/* Prefers IPv4, which is where most clients look for a name such as localhost. */
static int bind_address(Server *server, const struct addrinfo *found)
{
    while (found->ai_family != AF_INET && found->ai_next)
        found = found->ai_next;
    int status = uv_tcp_bind(&server->listener, found->ai_addr, 0);
    return status ? status : uv_listen((uv_stream_t *)&server->listener, SOMAXCONN, on_connection);
}

static bool adopt_socket(Server *server, int descriptor, Error *error)
{
    log_write(LOG_INFO, "using the socket from systemd in place of listen");
    int status = uv_tcp_open(&server->listener, descriptor);
    status =
        status ? status : uv_listen((uv_stream_t *)&server->listener, SOMAXCONN, on_connection);
    return !status ||
           FAIL(error, ERROR_UNAVAILABLE, "cannot use that socket: %s", uv_strerror(status));
}

static bool start_listening(Server *server, Error *error)
{
    int descriptor;
    if (!service_take_socket(&descriptor, error))
        return false;
    if (descriptor >= 0)
        return adopt_socket(server, descriptor, error);

    const Address *address = &server->config->server.listen;
    struct addrinfo *found;
    int status = getaddrinfo(address->host, address->port,
                             &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    const char *cause = status ? gai_strerror(status) : NULL;
    if (status == 0) {
        status = bind_address(server, found);
        cause = status ? uv_strerror(status) : NULL;
        freeaddrinfo(found);
    }
    return !cause || FAIL(error, ERROR_UNAVAILABLE, "cannot listen on %s:%s: %s", address->host,
                          address->port, cause);
}

static void announce(Server *server)
{
    const ServerConfig *config = &server->config->server;
    struct sockaddr_storage bound = {0};
    uv_tcp_getsockname(&server->listener, (struct sockaddr *)&bound, &(int){sizeof bound});
    Role by_default = endpoint_is_loopback(&bound) ? ROLE_READ : ROLE_NONE;
    server->anonymous = config->anonymous_given ? config->anonymous : by_default;

    log_write(LOG_INFO, "terraind %s: %d workers, a cache of %zu MiB, simd %s, anonymous role %s",
              TERRAIN_VERSION, config->workers, config->cache_bytes / MIB, simd_name(config->simd),
              role_names[server->anonymous]);
    const StoreConfig *store = &server->config->store;
    if (store->postgres)
        log_write(LOG_INFO, "the world is %s in PostgreSQL", text_quote_string(store->world).text);
    log_write(LOG_INFO, "data folder %s, at revision %" PRIu64, config->data,
              server->world.opened_at.revision);
    printf("listening on %s\n", endpoint_of(&bound).text);
    fflush(stdout);
    service_ready();
}

/* libuv drops connections silently once descriptors run out, so the limit stays below that. */
static size_t connection_limit(void)
{
    struct rlimit files = {0};
    getrlimit(RLIMIT_NOFILE, &files);
    struct rlimit raised = {MIN(files.rlim_max, MAX_CONNECTIONS + SPARE_DESCRIPTORS),
                            files.rlim_max};
    if (setrlimit(RLIMIT_NOFILE, &raised) == 0)
        files = raised;
    return MIN(MAX(files.rlim_cur, SPARE_DESCRIPTORS + 1) - SPARE_DESCRIPTORS, MAX_CONNECTIONS);
}

static void notify_loop(void *server)
{
    uv_async_send(&((Server *)server)->work_ended);
}

static void on_work_ended(uv_async_t *handle)
{
    Server *server = handle->loop->data;
    editor_collect(server->world.editor, news_announce, edit_receive, server);
    news_spread(server);
    tasks_resume_early(server);
    pool_collect(server->pool);
    pool_collect(server->clerk);
    connections_take_turns(server);
}

static void on_sweep(uv_timer_t *timer)
{
    Server *server = timer->loop->data;
    tasks_resume_early(server);
    views_wake_waiting(server);
    connections_each(server, quota_check_deadlines);
    connections_each(server, keepalive_tend);
    if (server->accept_is_owed && !server->stopping)
        connection_accept(server);
    log_report_floods(false);
    service_still_alive();
}

const char *server_problem(const Server *server)
{
    if (server->stopping)
        return "It is stopping.\n";
    if (server->work_bytes >= server->config->server.client_bytes / 2)
        return "It has all the work that client_memory allows.\n";
    return editor_problem(server->world.editor);
}

void server_check_stopped(Server *server)
{
    if (server->stopping && server->connection_count == 0)
        uv_stop(&server->loop);
}

static void cut_off(Connection *connection)
{
    connection_close(connection, PARTING_STOP);
}

static void on_grace_over(uv_timer_t *timer)
{
    connections_each(timer->loop->data, cut_off);
}

static void on_signal(uv_signal_t *handle, int number)
{
    Server *server = handle->loop->data;
    if (number == SIGHUP)
        reload_tokens(server);
    if (number == SIGHUP || server->stopping)
        return;
    service_stopping();
    log_write(LOG_INFO, "stopping on %s", number == SIGTERM ? "SIGTERM" : "SIGINT");
    server->stopping = true;
    uv_close((uv_handle_t *)&server->listener, NULL);
    uv_timer_start(&server->grace, on_grace_over, STOP_GRACE_MS, 0);
    connections_each(server, connection_wind_down);
    server_check_stopped(server);
}

static bool start_handles(Server *server, Error *error)
{
    static const int signals[] = {SIGTERM, SIGINT, SIGHUP};
    uv_loop_t *loop = &server->loop;
    uv_idle_init(loop, &server->turn);
    uv_timer_init(loop, &server->grace);
    uv_timer_init(loop, &server->pace);
    uv_timer_init(loop, &server->sweep);
    uv_timer_start(&server->sweep, on_sweep, SWEEP_MS, SWEEP_MS);
    int status = uv_tcp_init(loop, &server->listener);
    status = status ? status : uv_async_init(loop, &server->work_ended, on_work_ended);
    for (size_t i = 0; i < COUNT_OF(signals) && status == 0; i++) {
        status = uv_signal_init(loop, &server->signals[i]);
        status = status ? status : uv_signal_start(&server->signals[i], on_signal, signals[i]);
    }
    return !status || FAIL(error, ERROR_INTERNAL, "cannot start the loop: %s", uv_strerror(status));
}

static bool start_services(Server *server, Error *error)
{
    const ServerConfig *config = &server->config->server;
    const Notifier notifier = {notify_loop, server};
    WorldSettings settings = config_world_settings(server->config);
    if (!msgpack_zone_init(&server->zone, MSGPACK_ZONE_CHUNK_SIZE))
        return error_no_memory(error);
    if (!world_open(&server->world, &settings, notifier, error) ||
        !tokens_load(&server->tokens, config->token_files, error))
        return false;
    server->news.revision = server->news.spread = server->world.opened_at.revision;
    server->clerk_store = store_open_reader(server->world.store, error);
    if (server->clerk_store)
        server->clerk = pool_create(&(PoolSettings){1, config->simd, notifier}, error);
    if (server->clerk)
        server->pool = pool_create(&(PoolSettings){config->workers, config->simd, notifier}, error);
    return server->pool != NULL;
}

static void close_handle(uv_handle_t *handle, void *unused)
{
    (void)unused;
    if (!uv_is_closing(handle))
        uv_close(handle, NULL);
}

void server_close(Server *server)
{
    pool_destroy(server->pool);
    pool_destroy(server->clerk);
    store_close(server->clerk_store);
    world_close(&server->world);
    uv_walk(&server->loop, close_handle, NULL);
    uv_run(&server->loop, UV_RUN_DEFAULT);
    uv_loop_close(&server->loop);
    if (server->zone.chunk_list.head)
        msgpack_zone_destroy(&server->zone);
    buffer_free(&server->spare_output);
    cache_thread_end();
    free(server);
}

Server *server_open(const Config *config, Error *error)
{
    Server *server = calloc(1, sizeof *server);
    if (!server || uv_loop_init(&server->loop) != 0) {
        free(server);
        error_set(error, ERROR_INTERNAL, "cannot start the loop");
        return NULL;
    }
    server->loop.data = server;
    server->config = config;
    server->started_at = clock_now();
    server->connection_limit = connection_limit();
    CDS_INIT_LIST_HEAD(&server->connections);
    CDS_INIT_LIST_HEAD(&server->waiting);

    CDS_INIT_LIST_HEAD(&server->early);
    CDS_INIT_LIST_HEAD(&server->watches);
    CDS_INIT_LIST_HEAD(&server->views);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN); /* a write past a size limit should fail, not kill */

    cache_thread_begin();
    if (start_handles(server, error) && start_listening(server, error) &&
        start_services(server, error))
        return server;
    server_close(server);
    return NULL;
}

void server_run(Server *server)
{
    announce(server);
    uv_run(&server->loop, UV_RUN_DEFAULT);
}
