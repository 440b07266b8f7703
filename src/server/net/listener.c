#include "server/net/listener.h"

#include <netdb.h>
#include <sys/resource.h>

#include "base/log.h"
#include "server/limits.h"
#include "server/net/deadlines.h"
#include "server/net/turn.h"

enum {
    SPARE_DESCRIPTORS = 48
};

/* Whoever has been a stranger longest gives way, so that strangers cannot keep a backend out. */
static bool make_room(Connections *shared)
{
    if (cds_list_empty(&shared->strangers))
        return false;
    connection_close(CONTAINER_OF(shared->strangers.next, Connection, stranger_link), CLOSE_FULL);
    return true;
}

static void accept_connection(Listener *listener)
{
    Connections *shared = &listener->connections;
    Connection *connection = shared->handler->create(shared->context);
    listener->accept_is_owed = !connection;
    if (!connection) {
        log_write(LOG_ERROR, "cannot accept a connection: out of memory");
        return;
    }
    connection->shared = shared;
    connection->probed_at = clock_now();
    turn_init(&connection->turn);
    CDS_INIT_LIST_HEAD(&connection->stranger_link);
    cds_list_add_tail(&connection->link, &shared->all);
    shared->count++;

    if (!socket_accept(&connection->socket, &shared->sockets, (uv_stream_t *)&listener->tcp)) {
        connection_close(connection, CLOSE_CLIENT);
    } else if (shared->count > shared->limit && !make_room(shared)) {
        connection_close(connection, CLOSE_FULL);
    } else {
        shared->accepted++;
        shared->handler->opened(connection);
        socket_set_reading(&connection->socket, true);
    }
}

static void on_connection(uv_stream_t *stream, int status)
{
    Listener *listener = CONTAINER_OF(stream, Listener, tcp);
    if (status < 0)
        log_write(LOG_WARNING, "cannot accept a connection: %s", uv_strerror(status));
    else if (listener->connections.is_stopping)
        listener->accept_is_owed = true;
    else
        accept_connection(listener);
}

/* Goes on from a libuv call that returned `status`. */
static int start_listening(Listener *listener, int status)
{
    return status ? status : uv_listen((uv_stream_t *)&listener->tcp, SOMAXCONN, on_connection);
}

/* Prefers IPv4, which is where most clients look for a name such as localhost. */
static const struct sockaddr *choose_address(const struct addrinfo *found)
{
    while (found->ai_family != AF_INET && found->ai_next)
        found = found->ai_next;
    return found->ai_addr;
}

static bool listen_at(Listener *listener, const Address *address, Error *error)
{
    struct addrinfo *found;
    int status = getaddrinfo(address->host, address->port,
                             &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    const char *cause = status ? gai_strerror(status) : NULL;
    if (status == 0) {
        status = start_listening(listener, uv_tcp_bind(&listener->tcp, choose_address(found), 0));
        cause = status ? uv_strerror(status) : NULL;
        freeaddrinfo(found);
    }
    return !cause || FAIL(error, ERROR_UNAVAILABLE, "cannot listen on %s:%s: %s", address->host,
                          address->port, cause);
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

bool listener_open(Listener *listener, uv_loop_t *loop, int descriptor, const Address *address,
                   Error *error)
{
    Connections *shared = &listener->connections;
    shared->limit = connection_limit();
    shared->sockets.events = &connection_events;
    CDS_INIT_LIST_HEAD(&shared->all);
    CDS_INIT_LIST_HEAD(&shared->strangers);
    scheduler_init(&shared->scheduler, loop, connection_take_turn);
    uv_tcp_init(loop, &listener->tcp);
    if (descriptor < 0)
        return listen_at(listener, address, error);
    const int status = start_listening(listener, uv_tcp_open(&listener->tcp, descriptor));
    return !status ||
           FAIL(error, ERROR_UNAVAILABLE, "cannot use that socket: %s", uv_strerror(status));
}

void listener_free(Listener *listener)
{
    buffer_free(&listener->connections.sockets.spare);
}

struct sockaddr_storage listener_address(const Listener *listener)
{
    struct sockaddr_storage bound = {0};
    uv_tcp_getsockname(&listener->tcp, (struct sockaddr *)&bound, &(int){sizeof bound});
    return bound;
}

void listener_check_deadlines(Listener *listener)
{
    connections_each(&listener->connections, connection_check_deadlines);
    if (listener->accept_is_owed && !listener->connections.is_stopping)
        accept_connection(listener);
}

void listener_pause(Listener *listener)
{
    Connections *shared = &listener->connections;
    shared->is_stopping = true;
    connections_each(shared, connection_wind_down);
    if (shared->count == 0)
        uv_stop(listener->tcp.loop);
}

void listener_resume(Listener *listener)
{
    listener->connections.is_stopping = false;
    if (listener->accept_is_owed)
        accept_connection(listener);
}

void listener_stop(Listener *listener)
{
    uv_close((uv_handle_t *)&listener->tcp, NULL);
    listener_pause(listener);
}
