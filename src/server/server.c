#include "server/server.h"

#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>

#include "base/endpoint.h"
#include "base/log.h"
#include "base/tsan.h"
#include "server/dispatch.h"
#include "server/handler.h"
#include "server/limits.h"
#include "server/session/access.h"
#include "server/systemd.h"

static void notify_loop(void *server)
{
    uv_async_send(&((Server *)server)->work_ended);
}

static void on_work_ended(uv_async_t *handle)
{
    Server *server = handle->loop->data;
    world_dispatch(server->service.world);
    access_check_revocations(&server->service);
    scheduler_run(&server->listener.connections.scheduler);
}

static void sweep_session(Connection *connection)
{
    access_check_deadlines(session_of(connection));
    session_send_heartbeat_if_due(session_of(connection));
}

static void on_sweep(uv_timer_t *timer)
{
    Server *server = timer->loop->data;
    world_check_deadlines(server->service.world);
    listener_check_deadlines(&server->listener);
    connections_each(&server->listener.connections, sweep_session);
    tenants_forget_absent(&server->service.tenants);
    log_report_floods(false);
    systemd_still_alive();
}

static void cut_off(Connection *connection)
{
    connection_close(connection, CLOSE_STOP);
}

static void on_grace_over(uv_timer_t *timer)
{
    Server *server = timer->loop->data;
    connections_each(&server->listener.connections, cut_off);
}

static void on_signal(uv_signal_t *handle, int number)
{
    Server *server = handle->loop->data;
    if (server->is_stopping)
        return;
    if (number == SIGHUP) {
        reload_tokens(&server->reloader);
        return;
    }
    server->is_stopping = true;
    systemd_stopping();
    log_write(LOG_INFO, "stopping on %s", number == SIGTERM ? "SIGTERM" : "SIGINT");
    uv_timer_start(&server->grace, on_grace_over, STOP_GRACE_MS, 0);
    listener_stop(&server->listener);
}

static bool start_handles(Server *server, Error *error)
{
    static const int signals[] = {SIGTERM, SIGINT, SIGHUP};
    uv_loop_t *loop = &server->loop;
    tsan_prepare_signals();
    uv_timer_init(loop, &server->grace);
    uv_timer_init(loop, &server->sweep);
    int status = uv_async_init(loop, &server->work_ended, on_work_ended);
    for (size_t i = 0; i < COUNT_OF(signals) && status == 0; i++) {
        status = uv_signal_init(loop, &server->signals[i]);
        status = status ? status : uv_signal_start(&server->signals[i], on_signal, signals[i]);
    }
    uv_timer_start(&server->sweep, on_sweep, SWEEP_MS, SWEEP_MS);
    return !status || FAIL(error, ERROR_INTERNAL, "cannot start the loop: %s", uv_strerror(status));
}

static bool start_listening(Server *server, Error *error)
{
    const ServerConfig *config = &server->service.config->server;
    Connections *connections = &server->listener.connections;
    connections->handler = &session_handler;
    connections->context = &server->service;
    connections->timeout = (int64_t)(config->timeout_seconds * SECOND);
    int descriptor;
    if (!systemd_take_socket(&descriptor, error))
        return false;
    if (descriptor >= 0)
        log_write(LOG_INFO, "using the socket from systemd in place of listen");
    return listener_open(&server->listener, &server->loop, descriptor, &config->listen, error);
}

static bool open_world(Server *server, Error *error)
{
    Service *service = &server->service;
    const WorldSettings settings = config_world_settings(service->config);
    snprintf(service->ground, sizeof service->ground, "%016" PRIx64,
             definition_hash_ground(settings.store.definition));
    service->world = world_open(&settings, (Notifier){notify_loop, server}, error);
    const MapFacts *map = &service->config->world.map;
    if (service->world)
        service->sight = spawn_choose(service->world, map->pixels[0] > 0 ? &map->bounds : NULL);
    return service->world != NULL;
}

static bool start_service(Server *server, Error *error)
{
    Service *service = &server->service;
    const ServerConfig *config = &service->config->server;
    const struct sockaddr_storage bound = listener_address(&server->listener);
    /* allowed_hosts shows that a proxy brings strangers, who then look local. */
    const bool is_private = endpoint_is_loopback(&bound) && !config->allowed_hosts;
    const Role by_default = is_private ? ROLE_READ : ROLE_NONE;
    service->anonymous = config->anonymous_given ? config->anonymous : by_default;
    service->connections = &server->listener.connections;
    dispatch_name_counters(&service->counters);
    if (!msgpack_zone_init(&service->zone, MSGPACK_ZONE_CHUNK_SIZE))
        return error_no_memory(error);
    return open_world(server, error) && tokens_load(&service->tokens, config, error);
}

static void close_handle(uv_handle_t *handle, void *unused)
{
    (void)unused;
    if (!uv_is_closing(handle))
        uv_close(handle, NULL);
}

void server_close(Server *server)
{
    world_close(server->service.world);
    uv_walk(&server->loop, close_handle, NULL);
    uv_run(&server->loop, UV_RUN_DEFAULT);
    uv_loop_close(&server->loop);
    if (server->service.zone.chunk_list.head)
        msgpack_zone_destroy(&server->service.zone);
    watcher_free(server->watcher);
    listener_free(&server->listener);
    tenants_free(&server->service.tenants);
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
    server->service.config = config;
    server->service.started_at = clock_now();
    tenants_init(&server->service.tenants);
    server->reloader = (Reloader){&server->service, .loop = &server->loop};
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN); /* a write past a size limit should fail, not kill */

    if (start_handles(server, error) && start_listening(server, error) &&
        start_service(server, error))
        return server;
    server_close(server);
    return NULL;
}

static void say_ready(const Server *server)
{
    const Service *service = &server->service;
    const ServerConfig *config = &service->config->server;
    const StoreConfig *store = &service->config->store;
    const struct sockaddr_storage bound = listener_address(&server->listener);
    log_write(LOG_INFO, "terraind %s: %d workers, a cache of %zu MiB, simd %s, anonymous role %s",
              TERRAIN_VERSION, config->workers, config->cache_bytes / MIB, simd_name(config->simd),
              role_names[service->anonymous]);
    if (store->postgres)
        log_write(LOG_INFO, "the world is %s in PostgreSQL", text_quote_string(store->world).text);
    if (store->postgres && !config->signing_key_given) {
        log_write(LOG_WARNING, "signing_key_file is not set, so other daemons will refuse the "
                               "players' tokens of this one");
    }
    log_write(LOG_INFO, "data folder %s, at revision %" PRIu64, config->data,
              world_revision(service->world));
    printf("listening on %s\n", endpoint_of(&bound).text);
    fflush(stdout);
    systemd_ready();
}

/* No connection outlasts its world, so no client can mix two. To a client, a reload is a restart
 * that keeps the port and the tickets. */
static void on_world_found(void *context, WorldConfig *world)
{
    Server *server = context;
    if (server->is_stopping)
        return;
    server->next_world = world;
    uv_timer_start(&server->grace, on_grace_over, STOP_GRACE_MS, 0);
    listener_pause(&server->listener);
}

bool server_watch(Server *server, Config *config, const Flags *flags, Error *error)
{
    server->served_world = &config->world;
    server->watcher = watcher_start(&server->loop, config, flags, on_world_found, server);
    return server->watcher || error_no_memory(error);
}

static void swap_worlds(Server *server)
{
    const WorldConfig served = *server->served_world;
    *server->served_world = *server->next_world;
    *server->next_world = served;
}

/* An edit may have been stored since the watcher looked. Opening the store then refuses other
 * ground, as it does at any start. */
static bool replace_world(Server *server, Error *error)
{
    Service *service = &server->service;
    uv_timer_stop(&server->grace);
    world_close(service->world);
    tenants_free(&service->tenants);
    tenants_init(&service->tenants);
    service->revocations_seen = 0;

    swap_worlds(server);
    if (open_world(server, error)) {
        log_write(LOG_INFO, "reloaded the world");
    } else {
        watcher_report(error);
        swap_worlds(server);
        if (!open_world(server, error))
            return false;
    }
    server->next_world = NULL;
    watcher_resume(server->watcher);
    listener_resume(&server->listener);
    return true;
}

bool server_run(Server *server, Error *error)
{
    say_ready(server);
    do
        uv_run(&server->loop, UV_RUN_DEFAULT);
    while (!server->is_stopping && replace_world(server, error));
    return server->is_stopping;
}
