#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "client/client.h"

/* Returns 0 or an errno. */
static int await_connection(int fd, int timeout_ms)
{
    int ready;
    do
        ready = poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, timeout_ms);
    while (ready < 0 && errno == EINTR);
    int cause = ready == 0 ? ETIMEDOUT : errno;
    if (ready > 0)
        getsockopt(fd, SOL_SOCKET, SO_ERROR, &cause, &(socklen_t){sizeof cause});
    return cause;
}

static int connect_to(const struct addrinfo *address, int timeout_ms, int *cause)
{
    int fd = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    *cause = fd >= 0 && connect(fd, address->ai_addr, address->ai_addrlen) == 0 ? 0 : errno;
    if (*cause == EINPROGRESS)
        *cause = await_connection(fd, timeout_ms);
    if (*cause == 0) {
        setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
        return fd;
    }
    if (fd >= 0)
        close(fd);
    return -1;
}

int socket_connect(const char *address, int timeout_ms, TerrainError *error)
{
    Address parts;
    Error malformed;
    if (!text_address(address, &parts, &malformed)) {
        fail_with(error, TERRAIN_BAD_REQUEST, "%s", malformed.message);
        return -1;
    }
    struct addrinfo *found;
    int status =
        getaddrinfo(parts.host, parts.port, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (status != 0) {
        fail_with(error, TERRAIN_DISCONNECTED, "cannot find %s: %s", parts.host,
                  gai_strerror(status));
        return -1;
    }
    int fd = -1;
    int cause = 0;
    for (const struct addrinfo *each = found; each && fd < 0; each = each->ai_next)
        fd = connect_to(each, timeout_ms, &cause);
    freeaddrinfo(found);
    if (fd < 0) {
        fail_with(error, TERRAIN_DISCONNECTED, "cannot connect to terraind at %s: %s", address,
                  strerror(cause));
    }
    return fd;
}
