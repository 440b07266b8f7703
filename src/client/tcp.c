#include "client/tcp.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

/* If the name no longer resolves, the addresses that it had before stay in use. */
static const char *resolve(Tcp *tcp)
{
    struct addrinfo *found;
    int status = getaddrinfo(tcp->address.host, tcp->address.port,
                             &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (status != 0)
        return tcp->found ? NULL : gai_strerror(status);
    if (tcp->found)
        freeaddrinfo(tcp->found);
    tcp->found = found;
    tcp->next = NULL;
    return NULL;
}

const char *tcp_connect(Tcp *tcp, bool resolves_again)
{
    const char *cause = !tcp->found || resolves_again ? resolve(tcp) : NULL;
    const struct addrinfo *address = tcp->next ? tcp->next : tcp->found;
    if (cause || !address)
        return cause;
    tcp->next = address->ai_next;
    tcp->socket = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (tcp->socket < 0 ||
        (connect(tcp->socket, address->ai_addr, address->ai_addrlen) != 0 && errno != EINPROGRESS))
        return strerror(errno);
    setsockopt(tcp->socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    setsockopt(tcp->socket, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));
    return NULL;
}

const char *tcp_wait(const Tcp *tcp, bool wants_write, int timeout_ms, Readiness *readiness)
{
    struct pollfd watched = {tcp->socket, POLLIN | (wants_write ? POLLOUT : 0), 0};
    const bool failed = poll(&watched, 1, timeout_ms) < 0 && errno != EINTR;
    *readiness = (Readiness){watched.revents & ~POLLOUT, watched.revents & POLLOUT};
    return failed ? strerror(errno) : NULL;
}

size_t tcp_send(const Tcp *tcp, const void *bytes, size_t size)
{
    const ssize_t sent = send(tcp->socket, bytes, size, MSG_NOSIGNAL);
    return sent < 0 ? 0 : (size_t)sent;
}

const char *tcp_receive(const Tcp *tcp, void *bytes, size_t capacity, size_t *size)
{
    const ssize_t received = recv(tcp->socket, bytes, capacity, 0);
    *size = received < 0 ? 0 : (size_t)received;
    if (received < 0)
        return errno == EAGAIN || errno == EINTR ? NULL : strerror(errno);
    return received == 0 ? "the daemon closed it" : NULL;
}

void tcp_shut_down(const Tcp *tcp)
{
    shutdown(tcp->socket, SHUT_RDWR);
}

void tcp_close(Tcp *tcp)
{
    if (tcp->socket >= 0)
        close(tcp->socket);
    tcp->socket = -1;
}

void tcp_free(Tcp *tcp)
{
    tcp_close(tcp);
    if (tcp->found)
        freeaddrinfo(tcp->found);
}
