/* Writes requests, and turns what comes back into events. */
#include <stdarg.h>

#include "client/client.h"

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
    [VERB_HEARTBEAT] = {"heartbeat", TERRAIN_EVENT_DONE, 0, NULL},
};

static const VerbInfo notifications[] = {
    {"changed", TERRAIN_EVENT_CHANGED, sizeof(TerrainChange), decode_change},
    {"update", TERRAIN_EVENT_COMMIT, sizeof(TerrainCommit), decode_update},
};

Buffer *request_begin(TerrainClient *client, Verb verb, Delivery delivery)
{
    uint32_t serial = (client->last_id >> SERIAL_SHIFT) % (UINT32_MAX >> SERIAL_SHIFT) + 1;
    client->last_id = serial << SERIAL_SHIFT | (uint32_t)delivery << VERB_BITS | verb;
    client->request.size = 0;
    client->purpose = (Purpose){0};
    rpc_begin_request(&client->request, client->last_id, verbs[verb].method);
    return &client->request;
}

void put_moment(TerrainClient *client, TerrainMoment moment)
{
    Buffer *out = &client->request;
    if (moment.kind == TERRAIN_EXACTLY) {
        put_uint(out, "at_revision", moment.revision);
        return;
    }
    /* At its full width, since it is set anew each time that the request is sent. */
    put_uint(out, "min_revision", UINT64_MAX);
    client->purpose.floor_at = out->size - sizeof(uint64_t);
    client->purpose.floor = moment.kind == TERRAIN_AT_LEAST ? moment.revision : 0;
}

uint64_t limit_of(const TerrainInfo *info, const char *name, uint64_t otherwise)
{
    for (size_t i = 0; info && i < info->limits.count; i++) {
        if (strcmp(info->limits.items[i].name, name) == 0)
            return info->limits.items[i].value;
    }
    return otherwise;
}

void request_refuse(TerrainClient *client, uint32_t id, TerrainCode code, const char *format, ...)
{
    Reply *reply = client_reply(client, id, sizeof(TerrainError));
    if (!reply)
        return;
    TerrainError *error = (void *)reply->result;
    va_list args;
    va_start(args, format);
    vsnprintf(error->message, sizeof error->message, format, args);
    va_end(args);
    error->code = code;
    reply->error = error;
    client_deliver(client, reply);
}

TerrainRequest request_send(TerrainClient *client)
{
    const size_t size = client->request.size;
    const uint64_t limit = limit_of(client->info, "message_bytes", UINT64_MAX);
    if (client->request.failed)
        client_fail(client, "out of memory");
    if (client_has_failed(client))
        return client->last_id;
    /* The daemon would close the connection on it. */
    if (size > limit)
        request_refuse(client, client->last_id, TERRAIN_TOO_LARGE,
                       "the request takes %zu bytes, and the limit is %zu", size, (size_t)limit);
    else
        backlog_add(client);
    return client->last_id;
}

void request_send_once(TerrainClient *client)
{
    const Buffer *request = &client->request;
    if (request->failed || !buffer_append(&client->link.output, request->data, request->size))
        client_fail(client, "out of memory");
}

Reply *client_reply(TerrainClient *client, uint32_t id, size_t result_size)
{
    Reply *reply = reply_create(result_size);
    if (!reply) {
        client_fail(client, "out of memory");
        return NULL;
    }
    reply->request = id;
    reply->info = client->info;
    return reply;
}

void client_deliver(TerrainClient *client, Reply *reply)
{
    const Delivery delivery = delivery_of(reply->request);
    if (reply->malformed) {
        client_fail(client, "a reply is malformed, or memory ran out");
        reply_destroy(reply);
    } else if (delivery == TO_POLL) {
        *client->next_event = reply;
        client->next_event = &reply->next;
    } else if (reply->request == client->awaited_id && !client->awaited) {
        client->awaited = reply;
    } else {
        reply_destroy(reply);
    }
}

static Reply *decode(TerrainClient *client, const Message *message, const VerbInfo *verb,
                     const Value *body)
{
    Reply *reply = client_reply(client, message->id, verb->result_size);
    if (!reply)
        return NULL;
    reply->type = message->error ? TERRAIN_EVENT_ERROR : verb->event;
    if (message->error)
        reply->error = read_error(reply, message->error);
    else if (verb->decode)
        verb->decode(reply, body, reply->result);
    return reply;
}

static uint64_t note_revision(TerrainClient *client, const Value *body)
{
    int64_t revision = 0;
    value_integer(value_get(body, "revision"), &revision);
    client->revision_seen = MAX(client->revision_seen, (uint64_t)MAX(revision, 0));
    return (uint64_t)revision;
}

/* No caller is waiting to hear of it, so it goes the way of a view's own errors. */
static void report_failed_resumption(TerrainClient *client, const Pending *pending,
                                     const TerrainError *error)
{
    Reply *reply = verb_of(pending->id) == VERB_VIEW
                       ? client_reply(client, 0, sizeof(TerrainCommit) + sizeof *error)
                       : NULL;
    if (!reply) {
        client_fail(client, error->message);
        return;
    }
    TerrainCommit *commit = (void *)reply->result;
    *commit = (TerrainCommit){pending->purpose.view.id,
                              .error = memcpy(commit + 1, error, sizeof *error)};
    reply->type = TERRAIN_EVENT_COMMIT;
    client_deliver(client, reply);
}

/* Returns whether the request has ended. */
static bool conclude(TerrainClient *client, Pending *pending, Reply *reply, const Value *body)
{
    if (!reply->error) {
        reply->malformed |=
            !subscriptions_note_reply(&client->subscriptions, pending, note_revision(client, body));
    } else if (backlog_retries(client, pending, (TerrainError *)reply->error)) {
        return false;
    } else if (delivery_of(pending->id) == TO_RESUME) {
        report_failed_resumption(client, pending, reply->error);
    }
    backlog_remove(&client->backlog, pending);
    return true;
}

static void take_reply(TerrainClient *client, const Message *message)
{
    const Verb verb = verb_of(message->id);
    if (verb >= VERB_COUNT || (verb == VERB_HELLO) != (client->link.state == LINK_GREETING)) {
        client_fail(client, "a reply answers no request");
        return;
    }
    Reply *reply = decode(client, message, &verbs[verb], message->body);
    Pending *pending = backlog_find(&client->backlog, message->id);
    if (!reply)
        return;
    if (verb == VERB_HEARTBEAT && !reply->error)
        heartbeat_confirm(&client->heartbeat, message->id);
    if (verb == VERB_HELLO && !reply->malformed)
        client_greet(client, reply, value_get(message->body, "token"));
    else if (!pending || reply->malformed || conclude(client, pending, reply, message->body))
        client_deliver(client, reply);
    else
        reply_destroy(reply);
}

static Reply *take_update(TerrainClient *client, Reply *update)
{
    const TerrainCommit *commit = (void *)update->result;
    update->is_partial |=
        !commit->settled && subscriptions_view_is_resuming(client->subscriptions, commit->id);
    Reply *whole = gather_update(&client->gathered, update);
    if (whole)
        subscriptions_note_commit(&client->subscriptions, whole);
    return whole;
}

static void take_notification(TerrainClient *client, const Message *message)
{
    List parameters;
    if (!client->info || !value_list(message->body, &parameters) || parameters.count == 0)
        return;
    for (size_t i = 0; i < COUNT_OF(notifications); i++) {
        Reply *reply = text_is(message->method, notifications[i].method)
                           ? decode(client, message, &notifications[i], parameters.items)
                           : NULL;
        if (!reply)
            continue;
        note_revision(client, parameters.items);
        if (reply->type == TERRAIN_EVENT_CHANGED)
            subscriptions_note_change(client->subscriptions, (void *)reply->result);
        else
            reply = take_update(client, reply);
        if (reply)
            client_deliver(client, reply);
    }
}

void client_take_messages(TerrainClient *client)
{
    size_t taken = 0;
    while (!client_has_failed(client)) {
        size_t length = 0;
        Message message;
        const uint8_t *bytes = client->link.input.data + taken;
        FrameStatus status = frame_scan(&client->scanner, bytes, client->link.input.size - taken,
                                        reply_limits, &length);
        if (status == FRAME_PARTIAL)
            break;
        if (status != FRAME_WHOLE || !rpc_read(bytes, length, &client->zone, &message))
            client_fail(client, "the other end does not speak MessagePack-RPC");
        else if (message.type == MESSAGE_REPLY)
            take_reply(client, &message);
        else if (message.type == MESSAGE_NOTIFICATION)
            take_notification(client, &message);
        msgpack_zone_clear(&client->zone);
        taken += length;
    }
    buffer_consume(&client->link.input, taken);
}
