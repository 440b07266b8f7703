#include "client/link.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <string.h>
#include <unistd.h>

#include "base/util.h"

#define READ_SIZE (256 * KIB)
#define FIRST_REST (50 * MILLISECOND)
#define LONGEST_REST (2 * SECOND)

static const char *look_up(Link *link)
{
    struct addrinfo *found;
    int status = getaddrinfo(link->address.host, link->address.port,
                             &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (status != 0)
        return link->found ? NULL : gai_strerror(status);
    if (link->found)
        freeaddrinfo(link->found);
    link->found = found;
    return NULL;
}

const char *link_dial(Link *link, int64_t deadline)
{
    /* A look-up blocks, so it is repeated only once the known addresses have failed for a while. */
    const char *cause =
        !link->found || (!link->next && link->rest == LONGEST_REST) ? look_up(link) : NULL;
    const struct addrinfo *address = link->next ? link->next : link->found;
    if (cause || !address)
        return cause;
    link->next = address->ai_next;
    link->state = LINK_GREETING;
    link->due = deadline;
    link->socket = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (link->socket < 0 ||
        (connect(link->socket, address->ai_addr, address->ai_addrlen) != 0 && errno != EINPROGRESS))
        return strerror(errno);
    setsockopt(link->socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    setsockopt(link->socket, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));
    return NULL;
}

void link_establish(Link *link)
{
    link->state = LINK_UP;
    link->due = NEVER;
    link->next = NULL;
    link->rest = 0;
    link->traffic.connections++;
}

void link_hang_up(Link *link)
{
    if (link->socket >= 0)
        close(link->socket);
    link->socket = -1;
    link->state = LINK_RESTING;
    link->input.size = link->output.size = link->output_sent = 0;
    link->due = clock_now();
    if (link->next)
        return;
    /* Spread out, so that the clients of a daemon that died do not all come at once. */
    link->rest = CLAMP(2 * link->rest, FIRST_REST, LONGEST_REST);
    link->due += link->rest / 2 + link->due % 1000 * link->rest / 1000;
}

/* A failure shows when reading, after the replies that did arrive. */
void link_transmit(Link *link)
{
    Buffer *output = &link->output;
    if (!link_wants_write(link))
        return;
    ssize_t size = send(link->socket, output->data + link->output_sent,
                        output->size - link->output_sent, MSG_NOSIGNAL);
    link->output_sent += (size_t)MAX(size, 0);
    link->traffic.bytes_sent += (size_t)MAX(size, 0);
    if (link->output_sent >= output->size / 2) {
        buffer_consume(output, link->output_sent);
        link->output_sent = 0;
    }
}

const char *link_receive(Link *link)
{
    Buffer *input = &link->input;
    if (!buffer_reserve(input, READ_SIZE))
        return "out of memory";
    ssize_t size = recv(link->socket, input->data + input->size, READ_SIZE, 0);
    if (size < 0)
        return errno == EAGAIN || errno == EINTR ? NULL : strerror(errno);
    input->size += (size_t)size;
    link->traffic.bytes_received += (size_t)size;
    return size == 0 ? "the daemon closed it" : NULL;
}

void link_free(Link *link)
{
    if (link->socket >= 0)
        close(link->socket);
    if (link->found)
        freeaddrinfo(link->found);
    buffer_free(&link->input);
    buffer_free(&link->output);
}
