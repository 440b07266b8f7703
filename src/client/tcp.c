#include "client/tcp.h"

#ifdef _WIN32
#include <ws2tcpip.h>
#else
#include <netdb.h>
#endif

void tcp_init(Tcp *tcp)
{
    *tcp = (Tcp){.socket = NO_SOCKET, .wakers = {NO_SOCKET, NO_SOCKET}};
}

static const char *cause_unless(const Tcp *tcp, bool succeeded)
{
    return succeeded ? NULL : tcp->cause.text;
}

const char *tcp_start(Tcp *tcp, const Address *address, bool can_wake)
{
    tcp->address = *address;
    tcp->has_started = system_start_sockets(&tcp->cause);
    return cause_unless(tcp, tcp->has_started &&
                                 (!can_wake || system_socket_pair(tcp->wakers, &tcp->cause)));
}

/* If the name no longer resolves, the addresses that it had before stay in use. */
static void resolve(Tcp *tcp)
{
    struct addrinfo *found;
    if (!system_resolve(tcp->address.host, tcp->address.port, &found, &tcp->cause))
        return;
    if (tcp->found)
        freeaddrinfo(tcp->found);
    tcp->found = found;
    tcp->next = NULL;
}

static const char *tcp_connect(void *context, const char *text)
{
    (void)text; /* tcp_start() had it in parts */
    Tcp *tcp = context;
    if (!tcp->found || tcp->resolves_again)
        resolve(tcp);
    const struct addrinfo *address = tcp->next ? tcp->next : tcp->found;
    if (!address)
        return tcp->cause.text;
    tcp->next = address->ai_next;
    tcp->is_connecting = true;
    return cause_unless(tcp, system_connect(address, &tcp->socket, &tcp->cause));
}

/* Only Linux lets a socket be used while it connects. Returns false if connecting has failed. */
static bool finish_connecting(Tcp *tcp)
{
    if (!tcp->is_connecting || !system_wait(tcp->socket, true, NO_SOCKET, 0).is_ready)
        return true;
    tcp->is_connecting = !system_check_connect(tcp->socket, &tcp->cause);
    return !tcp->is_connecting;
}

static const char *tcp_send(void *context, const void *bytes, size_t count, size_t *size)
{
    Tcp *tcp = context;
    *size = 0;
    /* tcp_receive() finishes connecting, so that it is the one to report a failure. */
    return cause_unless(tcp, tcp->is_connecting ||
                                 system_send(tcp->socket, bytes, count, size, &tcp->cause));
}

static const char *tcp_receive(void *context, void *bytes, size_t capacity, size_t *size)
{
    Tcp *tcp = context;
    *size = 0;
    if (!finish_connecting(tcp))
        return tcp->cause.text;
    return cause_unless(tcp, tcp->is_connecting ||
                                 system_receive(tcp->socket, bytes, capacity, size, &tcp->cause));
}

static void tcp_wait(void *context, bool wants_write, int timeout_ms)
{
    Tcp *tcp = context;
    if (!system_wait(tcp->socket, wants_write, tcp->wakers[0], timeout_ms).is_woken)
        return;
    tcp->is_woken = true;
    char bytes[256];
    for (size_t size = 1; size > 0;)
        system_receive(tcp->wakers[0], bytes, sizeof bytes, &size, &(Cause){0});
}

static void tcp_close(void *context)
{
    Tcp *tcp = context;
    system_close(tcp->socket);
    tcp->socket = NO_SOCKET;
}

TerrainTransport tcp_transport(Tcp *tcp)
{
    return (TerrainTransport){tcp, tcp_connect, tcp_send, tcp_receive, tcp_wait, tcp_close};
}

void tcp_wake(const Tcp *tcp)
{
    if (tcp->wakers[1] != NO_SOCKET)
        system_send(tcp->wakers[1], "", 1, &(size_t){0}, &(Cause){0});
}

void tcp_free(Tcp *tcp)
{
    system_close(tcp->wakers[0]);
    system_close(tcp->wakers[1]);
    if (tcp->found)
        freeaddrinfo(tcp->found);
    if (tcp->has_started)
        system_stop_sockets();
}
