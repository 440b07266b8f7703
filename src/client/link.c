#include "client/link.h"

#include <stdlib.h>

#include "base/util.h"
#include "client/authorities.h"
#include "client/error.h"

#define TLS_SCHEME "tls://"
#define READ_SIZE (256 * KIB)
#define FIRST_BACKOFF (50 * MILLISECOND)
#define LONGEST_BACKOFF (2 * SECOND)

enum {
    DEFAULT_TIMEOUT_MS = 30000
};

bool link_init(Link *link, const TerrainOptions *options)
{
    *link = (Link){
        .address = text_format("%s", options->address ? options->address : "127.0.0.1:7373"),
        .timeout_ms = options->timeout_ms ? options->timeout_ms : DEFAULT_TIMEOUT_MS,
        .reconnects = !options->no_reconnect,
        .transport = tcp_transport(&link->tcp),
    };
    tcp_init(&link->tcp);
    return link->address != NULL;
}

void link_free(Link *link)
{
    if (link->state != LINK_DOWN)
        link->transport.close(link->transport.context);
    tcp_free(&link->tcp);
    tls_destroy(link->tls);
    buffer_free(&link->input);
    buffer_free(&link->output);
    buffer_free(&link->cipher_input);
    buffer_free(&link->cipher_output);
    free(link->address);
}

static const char *without_scheme(const char *address)
{
    static const char *const schemes[] = {TLS_SCHEME, NULL};
    const size_t size = strlen(TLS_SCHEME);
    return strlen(address) >= size && text_find(schemes, address, size) == 0 ? address + size
                                                                             : address;
}

static bool refuse(Link *link, const char *message)
{
    set_error(&link->failure, TERRAIN_BAD_REQUEST, "%s", message);
    return false;
}

static bool read_address(Link *link, Address *address)
{
    const char *rest = without_scheme(link->address);
    if (!strchr(rest, '/') && text_address(rest, address, &(Error){0}))
        return true;
    set_error(&link->failure, TERRAIN_BAD_REQUEST,
              "%s is not HOST:PORT or " TLS_SCHEME "HOST:PORT, such as 127.0.0.1:7373",
              text_quote_string(link->address).text);
    return false;
}

static bool configure_tls(Link *link, const char *host, const TerrainNetwork *network)
{
    Cause cause;
    link->tls = tls_create(host, &cause);
    return link->tls ? authorities_read(link->tls, network, &link->failure)
                     : refuse(link, cause.text);
}

void link_configure(Link *link, const TerrainNetwork *network, bool can_wake)
{
    const TerrainTransport *own = network->transport;
    const bool has_tls = without_scheme(link->address) != link->address;
    Address address;
    if (own && !(own->connect && own->send && own->receive && own->wait && own->close)) {
        refuse(link, "a transport needs all five of its functions");
        return;
    }
    /* Otherwise a token would travel in the clear while its user believes that it does not. */
    if (!has_tls && (network->ca_file || network->ca_text)) {
        refuse(link, "authorities were given, but the address does not begin with " TLS_SCHEME);
        return;
    }
    /* The user's transport may have addresses of its own kind, unless TLS needs the host. */
    if (((has_tls || !own) && !read_address(link, &address)) ||
        (has_tls && !configure_tls(link, address.host, network)))
        return;
    const char *cause = own ? NULL : tcp_start(&link->tcp, &address, can_wake);
    if (cause)
        link_fail(link, cause);
    if (own)
        link->transport = *own;
}

int64_t link_deadline(const Link *link)
{
    return link->timeout_ms < 0 ? NEVER : clock_now() + link->timeout_ms * MILLISECOND;
}

static TlsBuffers tls_buffers(Link *link)
{
    return (TlsBuffers){&link->input, &link->output, &link->cipher_input, &link->cipher_output};
}

/* The first cause is the one that is kept. Accepts NULL. */
static void note_loss(Link *link, const char *cause)
{
    if (!cause || link_loss(link))
        return;
    const bool in_handshake =
        link->tls && tls_state(link->tls) == TLS_HANDSHAKING && link->cipher_output.size == 0;
    snprintf(link->loss.text, sizeof link->loss.text, "%.180s%s", cause[0] ? cause : "it ended",
             in_handshake ? ", in the handshake; is TLS served at that port?" : "");
}

const char *link_connect(Link *link, int64_t deadline)
{
    link->state = LINK_CONNECTING;
    link->due = deadline;
    /* Resolving blocks, so it is repeated only once the known addresses have failed for a while. */
    link->tcp.resolves_again =
        !tcp_has_untried_address(&link->tcp) && link->backoff == LONGEST_BACKOFF;
    const TlsBuffers buffers = tls_buffers(link);
    const bool has_begun = !link->tls || tls_begin(link->tls, &buffers, &link->loss);
    const char *cause =
        link->transport.connect(link->transport.context, without_scheme(link->address));
    if (has_begun)
        note_loss(link, cause);
    return link_loss(link);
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
    link->transport.close(link->transport.context);
    link->state = LINK_DOWN;
    link->loss.text[0] = '\0';
    link->input.size = link->output.size = link->sent = 0;
    link->cipher_input.size = link->cipher_output.size = 0;
    link->due = clock_now();
    if (tcp_has_untried_address(&link->tcp))
        return;
    /* The wait has jitter, so that the clients of a daemon that died do not all come at once. */
    link->backoff = CLAMP(2 * link->backoff, FIRST_BACKOFF, LONGEST_BACKOFF);
    link->due += link->backoff / 2 + link->due / MICROSECOND % 1000 * link->backoff / 1000;
}

void link_describe_loss(const Link *link, const char *cause, TerrainError *error)
{
    if (link->traffic.connections > 0)
        set_error(error, TERRAIN_DISCONNECTED, "lost the connection: %s", cause);
    else
        set_error(error, TERRAIN_DISCONNECTED, "cannot connect to terraind at %s: %s",
                  link->address, cause);
}

void link_fail(Link *link, const char *cause)
{
    if (link_has_failed(link))
        return;
    link_describe_loss(link, cause, &link->failure);
    /* The descriptor stays open, since the user's loop may be watching it. */
    system_shut_down(link->tcp.socket);
}

bool link_is_untrusted(const Link *link)
{
    return link->tls && tls_state(link->tls) == TLS_UNTRUSTED;
}

void link_write(Link *link, const void *bytes, size_t size)
{
    if (!buffer_append(&link->output, bytes, size))
        link_fail(link, "out of memory");
}

static bool can_encrypt(const Link *link)
{
    return link->tls && link->output.size > 0 && tls_state(link->tls) == TLS_READY;
}

bool link_wants_write(const Link *link)
{
    const Buffer *carried = link->tls ? &link->cipher_output : &link->output;
    return link->state != LINK_DOWN && (link->sent < carried->size || can_encrypt(link));
}

void link_wait(Link *link, int timeout_ms)
{
    if (timeout_ms != 0 && !link_loss(link))
        link->transport.wait(link->transport.context, link_wants_write(link), timeout_ms);
}

void link_transmit(Link *link)
{
    if (link_loss(link) || !link_wants_write(link))
        return;
    const TlsBuffers buffers = tls_buffers(link);
    if (can_encrypt(link) && !tls_encrypt(link->tls, &buffers, &link->loss))
        return;
    Buffer *carried = link->tls ? &link->cipher_output : &link->output;
    size_t size = 0;
    note_loss(link, link->transport.send(link->transport.context, carried->data + link->sent,
                                         carried->size - link->sent, &size));
    link->sent += size;
    link->traffic.bytes_sent += size;
    if (link->sent >= carried->size / 2) {
        buffer_consume(carried, link->sent);
        link->sent = 0;
    }
}

bool link_receive(Link *link)
{
    if (link->state == LINK_DOWN)
        return false;
    Buffer *carried = link->tls ? &link->cipher_input : &link->input;
    size_t size = 0;
    const char *cause =
        buffer_reserve(carried, READ_SIZE)
            ? link->transport.receive(link->transport.context, carried->data + carried->size,
                                      READ_SIZE, &size)
            : "out of memory";
    carried->size += size;
    link->traffic.bytes_received += size;
    const TlsBuffers buffers = tls_buffers(link);
    const size_t known = link->input.size;
    Cause tls_cause;
    if (link->tls && size > 0 && !tls_decrypt(link->tls, &buffers, &tls_cause)) {
        note_loss(link, tls_cause.text);
        return link->input.size > known;
    }
    note_loss(link, cause);
    return size > 0;
}
