/* Moves requests out and replies in. It always reads while it writes, because the daemon stops
 * reading a client whose replies pile up. */
#include "client/client.h"

#include <errno.h>
#include <poll.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    VERB_BITS = 5,
    SERIAL_SHIFT = VERB_BITS + 1, /* above the Delivery */
    DEFAULT_TIMEOUT_MS = 30000,
};

#define READ_SIZE (256 * KIB)
#define NEVER INT64_MAX

static const FrameLimits reply_limits = {256 * MIB, 16 * MIB};

typedef struct VerbInfo {
    const char *method;
    TerrainEventType event;
    size_t result_size;
    Decoder *decode;
} VerbInfo;

static const VerbInfo verbs[VERB_COUNT] = {
    [VERB_HELLO] = {"hello", TERRAIN_EVENT_DONE, sizeof(TerrainInfo), decode_info},
    [VERB_CHUNK] = {"chunk", TERRAIN_EVENT_CHUNK, sizeof(TerrainChunk), decode_chunk},
    [VERB_RAY] = {"ray", TERRAIN_EVENT_RAY, sizeof(TerrainRayResult), decode_ray},
    [VERB_RAYS] = {"rays", TERRAIN_EVENT_RAYS, sizeof(TerrainRayBatch), decode_rays},
    [VERB_STATS] = {"stats", TERRAIN_EVENT_STATS, sizeof(TerrainCounts), decode_stats},
    [VERB_CANCEL] = {"cancel", TERRAIN_EVENT_DONE, 0, NULL},
    [VERB_EDIT] = {"edit", TERRAIN_EVENT_EDIT, sizeof(TerrainEditResult), decode_edit},
    [VERB_WATCH] = {"watch", TERRAIN_EVENT_DONE, 0, NULL},
    [VERB_UNWATCH] = {"unwatch", TERRAIN_EVENT_DONE, 0, NULL},
    [VERB_LOG] = {"log", TERRAIN_EVENT_LOG, sizeof(TerrainLogPage), decode_log},
    [VERB_BACKUP] = {"backup", TERRAIN_EVENT_BACKUP, sizeof(TerrainBackupPiece), decode_backup},
    [VERB_TICKET] = {"ticket", TERRAIN_EVENT_DONE, sizeof(TerrainTicket), decode_ticket},
    [VERB_VIEW] = {"view", TERRAIN_EVENT_DONE, 0, NULL},
    [VERB_HEIGHT] = {"height", TERRAIN_EVENT_HEIGHTS, sizeof(TerrainHeights), decode_heights},
    [VERB_SAMPLE] = {"sample", TERRAIN_EVENT_SAMPLES, sizeof(TerrainSamples), decode_samples},
    [VERB_SWEEP] = {"sweep", TERRAIN_EVENT_SWEEP, sizeof(TerrainRayResult), decode_ray},
};

static const VerbInfo notifications[] = {
    {"changed", TERRAIN_EVENT_CHANGED, sizeof(TerrainChange), decode_change},
    {"update", TERRAIN_EVENT_COMMIT, sizeof(TerrainCommit), decode_update},
};

void fail_with(TerrainError *error, TerrainCode code, const char *format, ...)
{
    if (!error)
        return;
    va_list args;
    va_start(args, format);
    vsnprintf(error->message, sizeof error->message, format, args);
    va_end(args);
    error->code = code;
}

static bool is_connected(const TerrainClient *client)
{
    return client->failure.code == TERRAIN_OK;
}

static void disconnect(TerrainClient *client, const char *cause)
{
    if (is_connected(client))
        fail_with(&client->failure, TERRAIN_DISCONNECTED, "lost the connection: %s", cause);
    shutdown(client->socket, SHUT_RDWR);
}

static Delivery delivery_of(uint32_t id)
{
    return (Delivery)(id >> VERB_BITS & 1);
}

static void deliver(TerrainClient *client, Reply *reply)
{
    if (reply->malformed) {
        disconnect(client, "a reply is malformed, or memory ran out");
        reply_destroy(reply);
    } else if (delivery_of(reply->request) == TO_POLL) {
        *client->next_event = reply;
        client->next_event = &reply->next;
    } else if (reply->request == client->awaited_id && !client->awaited) {
        client->awaited = reply;
    } else {
        reply_destroy(reply);
    }
}

static Reply *reply_for(TerrainClient *client, uint32_t id, size_t result_size)
{
    Reply *reply = reply_create(result_size);
    if (!reply) {
        disconnect(client, "out of memory");
        return NULL;
    }
    reply->request = id;
    reply->info = client->info;
    return reply;
}

static void take_result(TerrainClient *client, const Message *message, const VerbInfo *verb,
                        const Value *body)
{
    Reply *reply = reply_for(client, message->id, verb->result_size);
    if (!reply)
        return;
    reply->type = message->error ? TERRAIN_EVENT_ERROR : verb->event;
    if (message->error)
        reply->error = read_error(reply, message->error);
    else if (verb->decode)
        verb->decode(reply, body, reply->result);
    if (reply->type == TERRAIN_EVENT_COMMIT)
        reply = gather_update(&client->gathered, reply);
    if (reply)
        deliver(client, reply);
}

static void take_reply(TerrainClient *client, const Message *message)
{
    uint32_t verb = message->id % (1 << VERB_BITS);
    if (verb >= VERB_COUNT || (verb != VERB_HELLO && !client->info))
        disconnect(client, "a reply answers no request");
    else
        take_result(client, message, &verbs[verb], message->body);
}

static void take_notification(TerrainClient *client, const Message *message)
{
    List parameters;
    if (!client->info || !value_list(message->body, &parameters) || parameters.count == 0)
        return;
    for (size_t i = 0; i < COUNT_OF(notifications); i++) {
        if (text_is(message->method, notifications[i].method))
            take_result(client, message, &notifications[i], parameters.items);
    }
}

static void take_messages(TerrainClient *client)
{
    size_t taken = 0;
    while (is_connected(client)) {
        size_t length = 0;
        Message message;
        const uint8_t *bytes = client->input.data + taken;
        FrameStatus status =
            frame_scan(&client->scanner, bytes, client->input.size - taken, reply_limits, &length);
        if (status == FRAME_PARTIAL)
            break;
        if (status != FRAME_WHOLE || !rpc_read(bytes, length, &client->zone, &message))
            disconnect(client, "the other end does not speak MessagePack-RPC");
        else if (message.type == MESSAGE_REPLY)
            take_reply(client, &message);
        else if (message.type == MESSAGE_NOTIFICATION)
            take_notification(client, &message);
        msgpack_zone_clear(&client->zone);
        taken += length;
    }
    buffer_consume(&client->input, taken);
}

static bool is_passing(int cause)
{
    return cause == EAGAIN || cause == EINTR;
}

static void receive(TerrainClient *client)
{
    Buffer *input = &client->input;
    if (!buffer_reserve(input, READ_SIZE)) {
        disconnect(client, "out of memory");
        return;
    }
    ssize_t size = recv(client->socket, input->data + input->size, READ_SIZE, 0);
    if (size > 0) {
        input->size += (size_t)size;
        take_messages(client);
    } else if (size == 0 || !is_passing(errno)) {
        disconnect(client, size == 0 ? "the daemon closed it" : strerror(errno));
    }
}

/* A failure shows when reading, after the replies that did arrive. */
static void transmit(TerrainClient *client)
{
    Buffer *output = &client->output;
    if (!terrain_wants_write(client))
        return;
    ssize_t size = send(client->socket, output->data + client->output_sent,
                        output->size - client->output_sent, MSG_NOSIGNAL);
    client->output_sent += (size_t)MAX(size, 0);
    if (client->output_sent >= output->size / 2) {
        buffer_consume(output, client->output_sent);
        client->output_sent = 0;
    }
}

/* Runs until `*wanted` is set, the connection fails, or the time is up. */
static void pump(TerrainClient *client, Reply *const *wanted, int timeout_ms)
{
    int64_t deadline = timeout_ms < 0 ? NEVER : clock_now() + timeout_ms * MILLISECOND;
    transmit(client);
    for (int64_t left = 1; left > 0 && !*wanted && is_connected(client);) {
        left = deadline - clock_now();
        struct pollfd fd = {client->socket, POLLIN | (terrain_wants_write(client) ? POLLOUT : 0),
                            0};
        int wait_ms =
            deadline == NEVER ? -1 : (int)((MAX(left, 0) + MILLISECOND - 1) / MILLISECOND);
        if (poll(&fd, 1, wait_ms) < 0 && errno != EINTR)
            disconnect(client, strerror(errno));
        if (fd.revents & POLLOUT)
            transmit(client);
        if (fd.revents & ~POLLOUT)
            receive(client);
    }
}

Buffer *request_begin(TerrainClient *client, Verb verb, Delivery delivery)
{
    uint32_t serial = (client->last_id >> SERIAL_SHIFT) % (UINT32_MAX >> SERIAL_SHIFT) + 1;
    client->last_id = serial << SERIAL_SHIFT | (uint32_t)delivery << VERB_BITS | verb;
    client->request_start = client->output.size;
    rpc_begin_request(&client->output, client->last_id, verbs[verb].method);
    return &client->output;
}

static uint64_t message_limit(const TerrainClient *client)
{
    for (size_t i = 0; client->info && i < client->info->limits.count; i++) {
        if (strcmp(client->info->limits.items[i].name, "message_bytes") == 0)
            return client->info->limits.items[i].value;
    }
    return UINT64_MAX;
}

/* The daemon would close the connection on it. */
static void refuse_oversized(TerrainClient *client, size_t size)
{
    client->output.size = client->request_start;
    Reply *reply = reply_for(client, client->last_id, sizeof(TerrainError));
    if (!reply)
        return;
    TerrainError *error = (void *)reply->result;
    fail_with(error, TERRAIN_TOO_LARGE, "the request takes %zu bytes, and the limit is %zu", size,
              (size_t)message_limit(client));
    reply->error = error;
    deliver(client, reply);
}

TerrainRequest request_send(TerrainClient *client)
{
    size_t size = client->output.size - client->request_start;
    if (client->output.failed)
        disconnect(client, "out of memory");
    if (!is_connected(client))
        client->output.size = client->request_start;
    else if (size > message_limit(client))
        refuse_oversized(client, size);
    return client->last_id;
}

void *request_wait(TerrainClient *client, TerrainError *error)
{
    client->awaited_id = client->last_id;
    TerrainRequest request = request_send(client);
    pump(client, &client->awaited, client->timeout_ms);
    Reply *reply = client->awaited;
    client->awaited = NULL;
    client->awaited_id = 0;
    if (reply && !reply->error) {
        fail_with(error, TERRAIN_OK, "%s", "");
        return reply->result;
    }
    if (!reply && is_connected(client)) {
        fail_with(error, TERRAIN_TIMED_OUT, "no reply within %d ms", client->timeout_ms);
        terrain_cancel(client, request);
        transmit(client);
    } else if (error) {
        *error = reply ? *reply->error : client->failure;
    }
    reply_destroy(reply);
    return NULL;
}

bool request_succeeds(TerrainClient *client, TerrainError *error)
{
    void *result = request_wait(client, error);
    bool succeeded = result != NULL;
    terrain_free(result);
    return succeeded;
}

void put_moment(Buffer *out, TerrainMoment moment)
{
    pack_string(out, moment.kind == TERRAIN_EXACTLY ? "at_revision" : "min_revision");
    if (moment.kind == TERRAIN_LATEST)
        pack_nil(out);
    else
        pack_uint(out, moment.revision);
}

bool terrain_poll(TerrainClient *client, int timeout_ms, TerrainEvent *event)
{
    pump(client, &client->first_event, timeout_ms);
    Reply *reply = client->first_event;
    if (!reply) {
        if (is_connected(client) || client->failure_reported)
            return false;
        *event = (TerrainEvent){.type = TERRAIN_EVENT_CLOSED, .error = client->failure};
        client->failure_reported = true;
        return true;
    }
    client->first_event = reply->next;
    if (!reply->next)
        client->next_event = &client->first_event;
    *event = (TerrainEvent){.type = reply->type, .request = reply->request};
    if (reply->error)
        event->error = *reply->error;
    if (reply->error || reply->type == TERRAIN_EVENT_DONE)
        reply_destroy(reply);
    else
        event->result = reply->result;
    return true;
}

void terrain_cancel(TerrainClient *client, TerrainRequest request)
{
    pack_counts(request_begin(client, VERB_CANCEL, TO_CALLER), &(Count){"id", request}, 1);
    request_send(client);
}

int terrain_socket(const TerrainClient *client)
{
    return client->socket;
}

bool terrain_wants_write(const TerrainClient *client)
{
    return is_connected(client) && client->output_sent < client->output.size;
}

TerrainClient *terrain_connect(const TerrainOptions *options, TerrainError *error)
{
    TerrainOptions given = options ? *options : (TerrainOptions){0};
    TerrainClient *client = calloc(1, sizeof *client);
    if (!client || !msgpack_zone_init(&client->zone, MSGPACK_ZONE_CHUNK_SIZE)) {
        free(client);
        fail_with(error, TERRAIN_DISCONNECTED, "out of memory");
        return NULL;
    }
    client->next_event = &client->first_event;
    client->timeout_ms = given.timeout_ms ? given.timeout_ms : DEFAULT_TIMEOUT_MS;
    client->socket =
        socket_connect(given.address ? given.address : "127.0.0.1:7373", client->timeout_ms, error);
    if (client->socket >= 0) {
        Buffer *out = request_begin(client, VERB_HELLO, TO_CALLER);
        pack_map(out, given.token != NULL);
        if (given.token)
            put_string(out, "token", given.token);
        client->info = request_wait(client, error);
    }
    if (client->info)
        return client;
    terrain_close(client);
    return NULL;
}

static void destroy_list(Reply *reply)
{
    while (reply) {
        Reply *next = reply->next;
        reply_destroy(reply);
        reply = next;
    }
}

void terrain_close(TerrainClient *client)
{
    if (!client)
        return;
    if (client->socket >= 0)
        close(client->socket);
    destroy_list(client->first_event);
    destroy_list(client->gathered);
    terrain_free(client->info);
    buffer_free(&client->input);
    buffer_free(&client->output);
    msgpack_zone_destroy(&client->zone);
    free(client);
}
