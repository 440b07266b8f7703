#include "support/relay.h"

#include <stdio.h>

#include "core/view_ops.h"
#include "wire/frame.h"
#include "wire/rpc.h"

#ifdef _WIN32
#include <ws2tcpip.h>
#define MSG_NOSIGNAL 0
#define accept4(listener, address, size, flags) (int)accept(listener, address, size)
#define SOCK_CLOEXEC 0
#else
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#endif

static struct sockaddr_in loopback(int port)
{
    return (struct sockaddr_in){AF_INET, htons((uint16_t)port),
                                .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
}

/* Returns a socket that blocks, or NO_SOCKET. */
static int connect_to(int port)
{
    const struct sockaddr_in address = loopback(port);
    const int end = (int)socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (connect(end, (const struct sockaddr *)&address, sizeof address) == 0)
        return end;
    system_close(end);
    return NO_SOCKET;
}

static bool send_all(int socket, const uint8_t *bytes, size_t size)
{
    return send(socket, (const void *)bytes, size, MSG_NOSIGNAL) == (ssize_t)size;
}

/* Returns whether the data held what this kind of damage needs. */
static bool spoil(Damage damage, uint8_t *data, size_t size)
{
    if (damage == DAMAGE_FIRST_BYTE) {
        data[0] = 0;
        return true;
    }
    ViewOp op;
    for (const uint8_t *at = data; view_op_read(&at, data + size, &op);) {
        if (damage == DAMAGE_LOSS && op.kind == VIEW_OP_PUT)
            return true;
        if (damage == DAMAGE_CHECK && op.kind == VIEW_OP_COMMIT) {
            data[size - 1] ^= 1;
            return true;
        }
    }
    return false;
}

/* Changes a message in place. Returns whether to pass it on. */
static bool tamper(Relay *relay, uint8_t *bytes, size_t size, const Message *message)
{
    List parameters;
    const Value *body = message->body;
    if (message->type == MESSAGE_NOTIFICATION && value_list(body, &parameters))
        body = parameters.count > 0 ? parameters.items : NULL;
    if (relay->hides_lattice && value_get(body, "lattice"))
        *find_text(bytes, size, "lattice") = '_';
    Text data;
    if (!value_text(value_get(body, "data"), &data) || data.size == 0)
        return true;
    relay->lattice_messages++;
    const Damage damage = relay->damage;
    if (damage == DAMAGE_NONE || !spoil(damage, (uint8_t *)data.bytes, data.size))
        return true;
    relay->damaged++;
    if (!relay->keeps_damaging)
        relay->damage = DAMAGE_NONE;
    return damage != DAMAGE_LOSS;
}

static bool pass_messages(Relay *relay, Buffer *input, FrameScanner *scanner)
{
    const FrameLimits limits = {256 * MIB, 16 * MIB};
    bool ok = true;
    size_t size;
    while (ok && frame_scan(scanner, input->data, input->size, limits, &size) == FRAME_WHOLE) {
        msgpack_zone zone;
        Message message;
        REQUIRE(msgpack_zone_init(&zone, 4096) && rpc_read(input->data, size, &zone, &message));
        if (tamper(relay, input->data, size, &message))
            ok = send_all(relay->client, input->data, size);
        msgpack_zone_destroy(&zone);
        buffer_consume(input, size);
    }
    return ok;
}

static void pass_both_ways(Relay *relay, int daemon)
{
    Buffer input = {0};
    FrameScanner scanner = {0};
    const int ends[] = {relay->client, daemon};
    for (int i = 0; i < 2; i++)
        setsockopt(ends[i], IPPROTO_TCP, TCP_NODELAY, (const void *)&(int){1}, sizeof(int));
    for (bool ok = true; ok;) {
        uint8_t bytes[64 * KIB];
        const Readiness readiness = system_wait(ends[0], false, ends[1], -1);
        const bool is_request = readiness.is_ready;
        if (!is_request && !readiness.is_woken)
            continue;
        const ssize_t size = recv(ends[!is_request], (void *)bytes, sizeof bytes, 0);
        ok = size > 0 && (is_request ? send_all(daemon, bytes, (size_t)size)
                                     : buffer_append(&input, bytes, (size_t)size) &&
                                           pass_messages(relay, &input, &scanner));
    }
    buffer_free(&input);
}

static void *serve(void *context)
{
    Relay *relay = context;
    while (!relay->is_stopping) {
        const int client = accept4(relay->listener, NULL, NULL, SOCK_CLOEXEC);
        relay->client = client;
        const int daemon = relay->is_stopping ? NO_SOCKET : connect_to(relay->port);
        if (daemon != NO_SOCKET)
            pass_both_ways(relay, daemon);
        relay->client = NO_SOCKET;
        system_close(daemon);
        system_close(client);
    }
    return NULL;
}

static int port_of(const char *address)
{
    return (int)strtol(strrchr(address, ':') + 1, NULL, 10);
}

void relay_start(Relay *relay, const Daemon *daemon)
{
    *relay = (Relay){.port = port_of(daemon->address), .client = NO_SOCKET};
    REQUIRE(system_start_sockets(&(Cause){0}));
    struct sockaddr_in address = loopback(0);
    socklen_t size = sizeof address;
    relay->listener = (int)socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    REQUIRE(bind(relay->listener, (struct sockaddr *)&address, size) == 0);
    REQUIRE(listen(relay->listener, 4) == 0);
    REQUIRE(getsockname(relay->listener, (struct sockaddr *)&address, &size) == 0);
    snprintf(relay->address, sizeof relay->address, "127.0.0.1:%d", ntohs(address.sin_port));
    REQUIRE(pthread_create(&relay->thread, NULL, serve, relay) == 0);
}

void relay_cut(Relay *relay, const Daemon *daemon)
{
    relay->port = port_of(daemon->address);
    system_shut_down(relay->client);
}

void relay_stop(Relay *relay)
{
    relay->is_stopping = true;
    system_close(connect_to(port_of(relay->address))); /* ends the wait for a client */
    pthread_join(relay->thread, NULL);
    system_close(relay->listener);
    system_stop_sockets();
}
