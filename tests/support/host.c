#include "support/host.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "base/log.h"
#include "support/test.h"

static Config config;

Server *host_open(const char *text)
{
    static int serial;
    char name[32];
    snprintf(name, sizeof name, "host-%d.ini", serial++);
    Path path = scratch_write(name, text, strlen(text));
    Error error;
    Flags flags = {.config = path.text, .listen = "127.0.0.1:0", .workers = "1"};
    EXPECT(config_load(&config, &flags, &error), "%s", error.message);
    log_set_level(LOG_ERROR);
    Server *server = server_open(&config, &error);
    EXPECT(server, "%s", error.message);
    server->service.anonymous = ROLE_EDIT;
    return server;
}

void host_close(Server *server)
{
    server_close(server);
    config_free(&config);
}

size_t host_bytes_held(Server *server)
{
    Service *service = &server->service;
    tenants_forget_absent(&service->tenants);
    return tenants_sum(&service->tenants, TIER_CLOSED).reserved + service->buffer_bytes +
           service->fixed_bytes + service->loading_bytes + service->guest_count;
}

static void cut_off(Connection *connection)
{
    connection_close(connection, CLOSE_STOP);
}

static int connect_to(Server *server)
{
    const Connections *connections = &server->listener.connections;
    const struct sockaddr_storage address = listener_address(&server->listener);
    int client = socket(AF_INET, SOCK_STREAM, 0);
    /* libFuzzer's timer may interrupt connect(), but the connection is still made. */
    REQUIRE(connect(client, (const struct sockaddr *)&address, sizeof address) == 0 ||
            errno == EINTR);
    for (uint64_t before = connections->accepted; connections->accepted == before;)
        uv_run(&server->loop, UV_RUN_ONCE);
    return client;
}

/* UV_RUN_ONCE may finish the exchange first, and then sleep until the server's next timer. */
static void wait_briefly(uv_loop_t *loop)
{
    if (uv_backend_timeout(loop) != 0)
        poll(&(struct pollfd){uv_backend_fd(loop), POLLIN, 0}, 1, 1);
}

size_t host_exchange(Server *server, Bytes request, uint8_t *reply, size_t room, int64_t patience)
{
    Connections *connections = &server->listener.connections;
    int client = connect_to(server);
    const int64_t deadline = clock_now() + patience;
    size_t sent = 0;
    size_t size = 0;
    for (ssize_t got = 0; connections->count > 0 || got > 0;) {
        ssize_t more = send(client, (const char *)request.data + sent, request.size - sent,
                            MSG_DONTWAIT | MSG_NOSIGNAL);
        sent += (size_t)MAX(more, 0);
        if (sent == request.size)
            shutdown(client, SHUT_WR);
        if (clock_now() > deadline)
            connections_each(connections, cut_off);
        if (got <= 0 && connections->count > 0)
            wait_briefly(&server->loop);
        uv_run(&server->loop, UV_RUN_NOWAIT);
        got = size < room ? recv(client, reply + size, room - size, MSG_DONTWAIT) : 0;
        size += (size_t)MAX(got, 0);
    }
    close(client);
    return size;
}
