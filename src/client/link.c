#include "client/link.h"

#include <stdlib.h>

#include "base/util.h"
#include "client/error.h"

#define READ_SIZE (256 * KIB)
#define FIRST_BACKOFF (50 * MILLISECOND)
#define LONGEST_BACKOFF (2 * SECOND)

int64_t link_deadline(const Link *link)
{
    return link->timeout_ms < 0 ? NEVER : clock_now() + link->timeout_ms * MILLISECOND;
}

const char *link_connect(Link *link, int64_t deadline)
{
    link->state = LINK_CONNECTING;
    link->due = deadline;
    /* Resolving blocks, so it is repeated only once the known addresses have failed for a while. */
    return tcp_connect(&link->tcp,
                       !tcp_has_untried_address(&link->tcp) && link->backoff == LONGEST_BACKOFF);
}

void link_establish(Link *link)
{
    link->state = LINK_UP;
    link->due = NEVER;
    link->backoff = 0;
    link->traffic.connections++;
    tcp_rewind(&link->tcp);
}

void link_hang_up(Link *link)
{
    tcp_close(&link->tcp);
    link->state = LINK_DOWN;
    link->input.size = link->output.size = link->output_sent = 0;
    link->due = clock_now();
    if (tcp_has_untried_address(&link->tcp))
        return;
    /* The wait has jitter, so that the clients of a daemon that died do not all come at once. */
    link->backoff = CLAMP(2 * link->backoff, FIRST_BACKOFF, LONGEST_BACKOFF);
    link->due += link->backoff / 2 + link->due % 1000 * link->backoff / 1000;
}

void link_fail(Link *link, const char *cause)
{
    if (link_has_failed(link))
        return;
    if (link->traffic.connections > 0)
        set_error(&link->failure, TERRAIN_DISCONNECTED, "lost the connection: %s", cause);
    else
        set_error(&link->failure, TERRAIN_DISCONNECTED, "cannot connect to terraind at %s: %s",
                  link->address, cause);
    tcp_shut_down(&link->tcp);
}

void link_write(Link *link, const void *bytes, size_t size)
{
    if (!buffer_append(&link->output, bytes, size))
        link_fail(link, "out of memory");
}

Readiness link_wait(Link *link, int timeout_ms)
{
    Readiness readiness;
    const char *cause = tcp_wait(&link->tcp, link_wants_write(link), timeout_ms, &readiness);
    if (cause)
        link_fail(link, cause);
    return readiness;
}

void link_transmit(Link *link)
{
    Buffer *output = &link->output;
    if (!link_wants_write(link))
        return;
    const size_t size =
        tcp_send(&link->tcp, output->data + link->output_sent, output->size - link->output_sent);
    link->output_sent += size;
    link->traffic.bytes_sent += size;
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
    size_t size;
    const char *cause = tcp_receive(&link->tcp, input->data + input->size, READ_SIZE, &size);
    input->size += size;
    link->traffic.bytes_received += size;
    return cause;
}

void link_free(Link *link)
{
    tcp_free(&link->tcp);
    buffer_free(&link->input);
    buffer_free(&link->output);
    free(link->address);
}
