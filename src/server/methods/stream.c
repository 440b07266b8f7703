#include "server/methods/stream.h"

#include <stdlib.h>

#include "server/limits.h"
#include "server/session/quota.h"
#include "wire/messages.gen.h"

/* A view adds to the output only while it is this short, so what a slow client is sent is fresh. */
#define VIEW_BACKLOG (128 * KIB)
#define UPDATE_BYTES (128 * KIB)
#define BURST_SECONDS 0.1

struct Stream {
    Subscription subscription;
    ViewListener listener;
    Session *session;
    View *view;
    size_t charged; /* to its session's quota */

    double max_rate; /* bytes a second; 0 for no limit */
    double credit;   /* bytes that it may send */
    int64_t credited_at;
};

static Stream *stream_of(ViewListener *listener)
{
    return CONTAINER_OF(listener, Stream, listener);
}

static void pack_keys(Buffer *out, const Collection *list)
{
    const ChunkKey *keys = list->source;
    pack_array(out, list->count);
    for (size_t i = 0; i < list->count; i++)
        pack_ints(out, (int64_t[]){keys[i].lod, keys[i].at[0], keys[i].at[1], keys[i].at[2]}, 4);
}

static void pack_chunks(Buffer *out, const Collection *list)
{
    const EncodedChunk *chunks = list->source;
    pack_array(out, list->count);
    for (size_t i = 0; i < list->count; i++)
        pack_chunk(out, &chunks[i]);
}

static void pack_update(Buffer *out, int64_t id, const ViewUpdate *update)
{
    const WireUpdate wire = {
        .id = (uint64_t)id,
        .remove = {update->removed_count, .source = update->removed, pack_keys},
        .add = {update->added_count, .source = update->added, pack_chunks},
        .commit = update->is_commit,
        .state = {update->position, update->revision, update->fine_radius, update->settled},
        .has_state = update->is_commit,
        .error = update->error,
        .has_error = update->error != NULL,
    };
    wire_notify_update(out, &wire);
}

static void on_update(ViewListener *listener, const ViewUpdate *update)
{
    Stream *stream = stream_of(listener);
    Counters *counters = &stream->session->service->counters;
    Buffer *out = &stream->session->connection.output;
    const size_t start = out->size;
    pack_update(out, stream->subscription.id, update);
    out->failed |= update->lacks_removals;
    if (stream->max_rate > 0 && !update->error)
        stream->credit -= (double)(out->size - start);
    counters->view_chunks += update->added_count;
    counters->view_commits += update->is_commit;
}

static void on_wake(ViewListener *listener)
{
    subscription_wake(&stream_of(listener)->subscription);
}

static void on_freed(ViewListener *listener)
{
    Stream *stream = stream_of(listener);
    quota_charge(stream->session, stream->charged, 0);
    connection_release(&stream->session->connection);
    free(stream);
}

static bool has_credit(Stream *stream)
{
    const double rate = stream->max_rate;
    const int64_t now = clock_now();
    stream->credit = MIN(stream->credit + rate * (double)(now - stream->credited_at) / SECOND,
                         rate * BURST_SECONDS);
    stream->credited_at = now;
    return rate == 0 || stream->credit >= 0;
}

static SendResult stream_send(Subscription *subscription)
{
    Stream *stream = (Stream *)subscription;
    ViewProgress progress = VIEW_ADVANCED;
    while (progress == VIEW_ADVANCED && view_can_advance(stream->view)) {
        if (!has_credit(stream))
            return SEND_NEEDS_TIME;
        if (connection_unsent(&stream->session->connection) >= VIEW_BACKLOG)
            return SEND_NEEDS_ROOM;
        const double room = stream->max_rate > 0 ? stream->credit : UPDATE_BYTES;
        progress = view_advance(stream->view, (size_t)MIN(room, UPDATE_BYTES));
    }
    if (progress == VIEW_FINISHED)
        subscription_end(subscription);
    return SEND_DONE;
}

static bool stream_is_busy(const Subscription *subscription)
{
    return view_has_work(((const Stream *)subscription)->view);
}

static void stream_end(Subscription *subscription)
{
    view_end(((Stream *)subscription)->view);
}

static const SubscriptionKind stream_kind = {ROLE_VIEW, .send = stream_send,
                                             .is_busy = stream_is_busy, .end = stream_end};

static Stream *stream_create(Session *session, int64_t id)
{
    Stream *stream = malloc(sizeof *stream);
    if (!stream)
        return NULL;
    *stream = (Stream){.listener = {on_wake, on_update, on_freed}, .session = session};
    stream->view = view_create(session->service->world, &session->account, &stream->listener);
    if (!stream->view) {
        free(stream);
        return NULL;
    }
    subscription_add(&session->subscriptions, &stream->subscription, &stream_kind, id);
    connection_hold(&session->connection);
    connection_keep_queue_short(&session->connection);
    return stream;
}

Stream *stream_find_or_create(Session *session, int64_t id, Error *error)
{
    size_t count;
    Stream *stream = (Stream *)subscription_find(&session->subscriptions, &stream_kind, id, &count);
    if (!stream && count >= MAX_VIEWS)
        error_set(error, ERROR_TOO_LARGE, "a connection may have %zu views", MAX_VIEWS);
    else if (!stream && !(stream = stream_create(session, id)))
        error_no_memory(error);
    return stream;
}

void stream_request(Stream *stream, const ViewRequest *request, const Buffer *held)
{
    if (held)
        view_set_held(stream->view, *held);
    view_request(stream->view, request);
    stream->max_rate = request->max_rate;
    const size_t bytes = sizeof *stream + view_bytes(stream->view);
    quota_charge(stream->session, stream->charged, bytes);
    stream->charged = bytes;
    subscription_wake(&stream->subscription);
}
