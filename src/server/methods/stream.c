#include "server/methods/stream.h"

#include <stdlib.h>

#include "base/allocation.h"
#include "server/limits.h"
#include "server/session/quota.h"
#include "wire/messages.gen.h"

/* A view adds to the output only while it is this short, so what a slow client is sent is fresh. */
#define MOST_BACKLOG (128 * KIB)
#define BACKLOG_SECONDS 0.1 /* at the rate of a player's token */

/* An update starts at the first size, and grows for a client that takes each at once. */
#define LEAST_UPDATE (128 * KIB)
#define MOST_UPDATE (1 * MIB)

#define BURST_SECONDS 0.1
#define DEAD_TIME (2 * SECOND) /* see close_dead_connections() */

enum {
    LOADS_AT_ONCE = 4 /* for one session */
};

typedef struct Stream {
    Subscription subscription;
    ViewListener listener;
    Session *session;
    View *view;
    ViewRequest request;
    bool is_counted; /* against `max_views` */

    Charge charge;
    size_t update_bytes; /* that the next update may have */
    size_t load_bytes;   /* set aside for the update that the workers are making; 0 for none */

    double credit; /* bytes that its `max_rate` lets it send */
    int64_t credited_at;
} Stream;

static Stream *stream_of(ViewListener *listener)
{
    return CONTAINER_OF(listener, Stream, listener);
}

/* Bytes a second, as the view asks and its token allows; infinite for no limit. */
static double rate_of(const Stream *stream)
{
    const double bound = stream->session->claims.bounds.max_rate;
    return stream->request.max_rate > 0 ? MIN(stream->request.max_rate, bound) : bound;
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
    if (update->ops.size > 0) {
        wire_notify_lattice(out, &(WireLatticeUpdate){(uint64_t)id, update->ops});
        return;
    }
    const ViewCommit *commit = &update->commit;
    const WireUpdate wire = {
        .id = (uint64_t)id,
        .remove = {update->removed_count, .source = update->removed, pack_keys},
        .add = {update->added_count, .source = update->added, pack_chunks},
        .commit = update->is_commit,
        .state = {commit->position, commit->revision, commit->fine_radius, commit->settled},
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
    out->failed |= update->is_incomplete;
    if (!update->error)
        stream->credit -= (double)(out->size - start);
    counters->view_chunks += update->added_count;
    counters->view_commits += update->is_commit;
}

static size_t expected_bytes(const ViewRequest *request)
{
    return sizeof(Stream) + view_expected_bytes(request);
}

static void measure(Stream *stream)
{
    const size_t held = allocation_size(stream) + view_bytes(stream->view);
    session_charge(stream->session, &stream->charge,
                   charge_of(held, expected_bytes(&stream->request)));
}

static void set_load(Stream *stream, size_t bytes)
{
    Session *session = stream->session;
    session->load_count += (size_t)(bytes > 0) - (stream->load_bytes > 0);
    session->service->loading_bytes += bytes - stream->load_bytes;
    stream->load_bytes = bytes;
}

static void set_counted(Stream *stream, bool is_counted)
{
    const size_t change = (size_t)is_counted - stream->is_counted;
    stream->session->view_count += change;
    stream->session->tenant->view_count += change;
    stream->is_counted = is_counted;
}

static void on_wake(ViewListener *listener)
{
    Stream *stream = stream_of(listener);
    if (view_state(stream->view) != VIEW_LOADING)
        set_load(stream, 0);
    measure(stream);
    subscription_wake(&stream->subscription);
}

static void on_freed(ViewListener *listener)
{
    Stream *stream = stream_of(listener);
    Connection *connection = &stream->session->connection;
    set_load(stream, 0);
    session_charge(stream->session, &stream->charge, (Charge){0});
    connection_wake(connection); /* another view may be waiting to load */
    connection_release(connection);
    free(stream);
}

/* If the view has used up its rate, this has the connection woken when it has some again. */
static bool has_credit(Stream *stream)
{
    const double rate = rate_of(stream);
    const int64_t now = clock_now();
    if (isinf(rate)) {
        stream->credit = INFINITY;
        return true;
    }
    stream->credit = MIN(stream->credit + rate * (double)(now - stream->credited_at) / SECOND,
                         rate * BURST_SECONDS);
    stream->credited_at = now;
    if (stream->credit >= 0)
        return true;
    connection_wake_at(&stream->session->connection,
                       now + (int64_t)(-stream->credit / rate * SECOND));
    return false;
}

static size_t choose_room(Stream *stream)
{
    const Session *session = stream->session;
    const bool keeps_up = connection_unsent(&session->connection) == 0;
    const size_t room = keeps_up ? stream->update_bytes : LEAST_UPDATE;
    stream->update_bytes = MIN(keeps_up ? 2 * room : room, MOST_UPDATE);
    const size_t wanted =
        (size_t)MIN(stream->credit, (double)room) / session->tenant->session_count;
    return quota_room_to_load(session->service, wanted);
}

static SendResult advance(Stream *stream)
{
    Session *session = stream->session;
    const double backlog = MIN(session->claims.bounds.max_rate * BACKLOG_SECONDS, MOST_BACKLOG);
    if (!has_credit(stream) || session->load_count >= LOADS_AT_ONCE)
        return SEND_LATER;
    if ((double)connection_unsent(&session->connection) >= backlog)
        return SEND_NEEDS_ROOM;
    const size_t room = choose_room(stream);
    view_advance(stream->view, &session->tenant->account, room);
    if (view_state(stream->view) == VIEW_LOADING)
        set_load(stream, MAX(room, 1));
    measure(stream);
    return SEND_DONE;
}

static SendResult stream_send(Subscription *subscription)
{
    Stream *stream = (Stream *)subscription;
    /* This waits for the connection's turn, in which the output has a buffer that is used again. */
    if (view_state(stream->view) == VIEW_LOADED) {
        view_deliver(stream->view);
        measure(stream);
    }
    SendResult result = SEND_DONE;
    while (result == SEND_DONE && view_state(stream->view) == VIEW_READY)
        result = advance(stream);
    if (view_state(stream->view) == VIEW_FINISHED)
        subscription_end(subscription);
    return result;
}

static bool stream_is_busy(const Subscription *subscription)
{
    return view_state(((const Stream *)subscription)->view) != VIEW_IDLE;
}

static void stream_end(Subscription *subscription)
{
    set_counted((Stream *)subscription, false);
    view_end(((Stream *)subscription)->view);
}

static const SubscriptionKind stream_kind = {ROLE_VIEW, .send = stream_send,
                                             .is_busy = stream_is_busy, .end = stream_end};

static Stream *stream_create(Session *session, int64_t id, Error *error)
{
    Stream *stream = malloc(sizeof *stream);
    if (stream) {
        *stream = (Stream){.listener = {on_wake, on_update, on_freed}, .session = session};
        stream->view = view_create(session->service->world, &stream->listener);
    }
    if (!stream || !stream->view) {
        free(stream);
        error_no_memory(error);
        return NULL;
    }
    subscription_add(&session->subscriptions, &stream->subscription, &stream_kind, id);
    connection_hold(&session->connection);
    connection_keep_queue_short(&session->connection);
    return stream;
}

static bool is_within_bounds(const Session *session, const ViewRequest *request, Error *error)
{
    const double cell_size = world_cell_size(session->service->world);
    return request->viewpoint.radius == 0 ||
           bounds_allow_view(&session->claims.bounds, request, cell_size, error);
}

static bool has_too_many_views(const Session *session, size_t more, Error *error)
{
    const double most = session->claims.bounds.max_views;
    if ((double)(session->tenant->view_count + more) <= most)
        return false;
    error_set(error, ERROR_UNAUTHORIZED,
              "the token's max_views allows %g views, over all of the player's connections", most);
    return true;
}

/* A player who has lost their link, and comes back, should not be kept out by their old views. */
static void close_dead_connections(Session *session)
{
    Session *each;
    Session *next;
    cds_list_for_each_entry_safe (each, next, &session->tenant->sessions, tenant_link) {
        if (each != session && each->view_count > 0 &&
            connection_peer_is_dead(&each->connection, DEAD_TIME))
            connection_close(&each->connection, CLOSE_DEAD);
    }
}

/* `stream` is NULL for a new one. */
static bool is_authorized(Session *session, const Stream *stream, const ViewRequest *request,
                          Error *error)
{
    const bool adds_view = request->viewpoint.radius > 0 && !(stream && stream->is_counted);
    if (adds_view && has_too_many_views(session, 1, &(Error){0}))
        close_dead_connections(session);
    const bool is_allowed = is_within_bounds(session, request, error) &&
                            !(adds_view && has_too_many_views(session, 1, error));
    session->service->counters.bounds_refusals += !is_allowed;
    return is_allowed;
}

/* Only growth needs room, so a view can always be moved, shrunk or ended. */
static bool has_room(Session *session, const Stream *stream, const ViewRequest *request,
                     const Buffer *held, Error *error)
{
    const size_t before = stream ? expected_bytes(&stream->request) : 0;
    const size_t after = expected_bytes(request);
    const size_t more = after - MIN(before, after) + (held ? held->capacity : 0);
    return more == 0 || quota_admit(session, WORK_SUBSCRIPTION, more, error);
}

/* The new stream inherits the old one's debt, so that restarting gains nothing on `max_rate`. */
static Stream *restart(Stream *old, Error *error)
{
    Stream *stream = stream_create(old->session, old->subscription.id, error);
    if (stream) {
        stream->credit = old->credit;
        stream->credited_at = old->credited_at;
        subscription_end(&old->subscription);
    }
    return stream;
}

static Stream *admit(Session *session, int64_t id, const ViewRequest *request, bool restarts,
                     const Buffer *held, Error *error)
{
    size_t count;
    Stream *stream = (Stream *)subscription_find(&session->subscriptions, &stream_kind, id, &count);
    if (!is_authorized(session, stream, request, error))
        return NULL;
    if (!stream && count >= MAX_VIEWS) {
        error_set(error, ERROR_TOO_LARGE, "a connection may have %zu views", MAX_VIEWS);
        return NULL;
    }
    if (!has_room(session, stream, request, held, error))
        return NULL;
    if (!stream)
        return stream_create(session, id, error);
    restarts |= (request->format == FORMAT_LATTICE) != (stream->request.format == FORMAT_LATTICE);
    return restarts ? restart(stream, error) : stream;
}

/* The view's steps are sized to its rate, so the token's rate must count as the view's too. */
static void submit(Stream *stream, const ViewRequest *request)
{
    ViewRequest paced = stream->request = *request;
    paced.max_rate = isinf(rate_of(stream)) ? 0 : rate_of(stream);
    view_request(stream->view, &paced);
}

bool stream_request(Session *session, int64_t id, const ViewRequest *request, bool restarts,
                    Buffer *held, Error *error)
{
    /* An ending view is sent no chunks, so it has no use for etags. */
    if (held && request->viewpoint.radius == 0)
        buffer_free(held);
    Stream *stream = admit(session, id, request, restarts, held, error);
    if (!stream) {
        if (held)
            buffer_free(held);
        return false;
    }
    if (held)
        view_set_held(stream->view, *held);
    submit(stream, request);
    set_counted(stream, request->viewpoint.radius > 0);
    measure(stream);
    subscription_wake(&stream->subscription);
    return true;
}

/* The newest go first. */
static void rest_views_past_bounds(Session *session, bool by_count)
{
    Subscription *each;
    cds_list_for_each_entry_reverse(each, &session->subscriptions.all, link)
    {
        Stream *stream = (Stream *)each;
        Error error;
        if (each->kind != &stream_kind || !stream->is_counted)
            continue;
        if (by_count ? has_too_many_views(session, 0, &error)
                     : !is_within_bounds(session, &stream->request, &error)) {
            set_counted(stream, false);
            view_rest(stream->view, &error);
        }
    }
}

void streams_apply_bounds(Session *session)
{
    rest_views_past_bounds(session, false);
    rest_views_past_bounds(session, true);
}
