/* system.h for Linux, macOS and their like. */
#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <string.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <unistd.h>

#include "client/system/system.h"

/* macOS lacks these flags. configure() does their work there. */
#ifndef SOCK_CLOEXEC
#define SOCK_CLOEXEC 0
#endif
#ifndef MSG_NOSIGNAL
#define MSG_NOSIGNAL 0
#endif

static bool fail(Cause *cause, const char *text)
{
    snprintf(cause->text, sizeof cause->text, "%s", text);
    return false;
}

bool system_random(void *bytes, size_t size)
{
    return getentropy(bytes, size) == 0;
}

FILE *system_open_file(const char *path)
{
    return fopen(path, "rb");
}

bool system_start_sockets(Cause *cause)
{
    (void)cause;
    return true;
}

void system_stop_sockets(void)
{
}

bool system_resolve(const char *host, const char *port, struct addrinfo **found, Cause *cause)
{
    const int status =
        getaddrinfo(host, port, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, found);
    return status == 0 || fail(cause, gai_strerror(status));
}

static bool configure(int descriptor)
{
#ifdef SO_NOSIGPIPE
    setsockopt(descriptor, SOL_SOCKET, SO_NOSIGPIPE, &(int){1}, sizeof(int));
#endif
    return fcntl(descriptor, F_SETFD, FD_CLOEXEC) == 0 &&
           fcntl(descriptor, F_SETFL, O_NONBLOCK) == 0;
}

bool system_connect(const struct addrinfo *address, int *descriptor, Cause *cause)
{
    *descriptor = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (*descriptor < 0 || !configure(*descriptor))
        return fail(cause, strerror(errno));
    setsockopt(*descriptor, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    setsockopt(*descriptor, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));
    return connect(*descriptor, address->ai_addr, address->ai_addrlen) == 0 ||
           errno == EINPROGRESS || fail(cause, strerror(errno));
}

bool system_check_connect(int descriptor, Cause *cause)
{
    int error = 0;
    if (getsockopt(descriptor, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){sizeof error}) != 0)
        error = errno;
    return error == 0 || fail(cause, strerror(error));
}

bool system_socket_pair(int ends[2], Cause *cause)
{
    return (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0 && configure(ends[0]) &&
            configure(ends[1])) ||
           fail(cause, strerror(errno));
}

static bool note_moved(ssize_t moved, size_t *size, Cause *cause)
{
    *size = moved < 0 ? 0 : (size_t)moved;
    return moved >= 0 || errno == EAGAIN || errno == EINTR || fail(cause, strerror(errno));
}

bool system_send(int descriptor, const void *bytes, size_t count, size_t *size, Cause *cause)
{
    return note_moved(send(descriptor, bytes, count, MSG_NOSIGNAL), size, cause);
}

bool system_receive(int descriptor, void *bytes, size_t capacity, size_t *size, Cause *cause)
{
    const ssize_t received = recv(descriptor, bytes, capacity, 0);
    return note_moved(received, size, cause) &&
           (received != 0 || fail(cause, "the daemon closed it"));
}

Readiness system_wait(int descriptor, bool wants_write, int waker, int timeout_ms)
{
    struct pollfd watched[] = {
        {descriptor, POLLIN | (wants_write ? POLLOUT : 0), 0},
        {waker, POLLIN, 0},
    };
    poll(watched, 2, timeout_ms);
    return (Readiness){watched[0].revents != 0, watched[1].revents != 0};
}

void system_shut_down(int descriptor)
{
    if (descriptor != NO_SOCKET)
        shutdown(descriptor, SHUT_RDWR);
}

void system_close(int descriptor)
{
    if (descriptor != NO_SOCKET)
        close(descriptor);
}
