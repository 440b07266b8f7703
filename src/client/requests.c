#include "client/requests.h"

#include <endian.h>
#include <search.h>
#include <stdlib.h>

#include "base/util.h"
#include "client/error.h"
#include "wire/rpc.h"

#define RESEND_TIME (250 * MILLISECOND)

enum {
    /* A request is given up after this many, because it may be what ends the connections. */
    MOST_CONNECTIONS_LOST = 8
};

static const Method cancel_method = {"cancel", .effect = EFFECT_CONNECTION};

static int compare_ids(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(uint32_t));
}

void requests_init(Requests *requests, Link *link, Inbox *inbox)
{
    *requests = (Requests){link, inbox, .size_limit = UINT64_MAX, .resend_at = NEVER};
    TAILQ_INIT(&requests->in_order);
}

static void pending_free(void *pending)
{
    buffer_free(&((Pending *)pending)->request.have);
    free(pending);
}

void requests_free(Requests *requests)
{
    tdestroy(requests->by_id, pending_free);
    buffer_free(&requests->draft.have);
    buffer_free(&requests->draft_bytes);
}

Pending *requests_find(const Requests *requests, uint32_t id)
{
    Pending **found = tfind(&id, &requests->by_id, compare_ids);
    return found ? *found : NULL;
}

void requests_remove(Requests *requests, Pending *pending)
{
    tdelete(pending, &requests->by_id, compare_ids);
    TAILQ_REMOVE(&requests->in_order, pending, order);
    pending_free(pending);
}

Buffer *request_begin(Requests *requests, const Method *method, Recipient recipient)
{
    const uint32_t id = requests->draft.id % UINT32_MAX + 1;
    buffer_free(&requests->draft.have);
    requests->draft = (Request){.id = id, .method = method, .recipient = recipient};
    requests->draft_bytes.size = 0;
    rpc_begin_request(&requests->draft_bytes, id, method->name);
    return &requests->draft_bytes;
}

WireMoment request_moment(Requests *requests, TerrainMoment moment)
{
    if (moment.kind == TERRAIN_EXACTLY)
        return (WireMoment){.at_revision = moment.revision, .has_at_revision = true};
    requests->draft.has_min_revision = true;
    requests->draft.min_revision = moment.kind == TERRAIN_AT_LEAST ? moment.revision : 0;
    return (WireMoment){.has_min_revision = true}; /* transmit() writes the value */
}

static void transmit(Requests *requests, Pending *pending)
{
    const Request *request = &pending->request;
    const uint64_t revision = htobe64(MAX(request->min_revision, requests->revision_seen));
    if (request->has_min_revision)
        memcpy(pending->bytes + pending->size - sizeof revision, &revision, sizeof revision);
    pending->is_sent = true;
    pending->times_sent++;
    link_write(requests->link, pending->bytes, pending->size);
}

/* Ends a request with an error that is not the daemon's. */
static void refuse(Requests *requests, const Request *request, const TerrainError *error)
{
    Reply *reply = inbox_create_reply(requests->inbox, request->id, sizeof *error);
    if (!reply)
        return;
    reply->error = memcpy(reply->result, error, sizeof *error);
    inbox_deliver(requests->inbox, reply, request->recipient);
}

/* NULL when out of memory. */
static Pending *keep_draft(Requests *requests)
{
    const Buffer *bytes = &requests->draft_bytes;
    Pending *pending = malloc(sizeof *pending + bytes->size);
    if (!pending)
        return NULL;
    *pending =
        (Pending){requests->draft, .deadline = link_deadline(requests->link), .size = bytes->size};
    memcpy(pending->bytes, bytes->data, bytes->size);
    if (!tsearch(pending, &requests->by_id, compare_ids)) {
        free(pending);
        return NULL;
    }
    requests->draft.have = (Buffer){0};
    /* A subscription must be restored before any request that changes it is sent. */
    if (request_resumes(&pending->request))
        TAILQ_INSERT_HEAD(&requests->in_order, pending, order);
    else
        TAILQ_INSERT_TAIL(&requests->in_order, pending, order);
    return pending;
}

static bool may_send_now(const Requests *requests, MethodEffect effect)
{
    if (effect == EFFECT_CONNECTION)
        return true;
    /* An edit, or a change to a watch, must not overtake one that waits to be sent again. */
    const bool keeps_order =
        effect == EFFECT_EDIT || effect == EFFECT_WATCH || effect == EFFECT_UNWATCH;
    return requests->link->state == LINK_UP && !(keeps_order && requests->resend_at != NEVER);
}

TerrainRequest request_send(Requests *requests)
{
    const Request *draft = &requests->draft;
    const MethodEffect effect = draft->method->effect;
    const size_t size = requests->draft_bytes.size;
    if (requests->draft_bytes.failed)
        link_fail(requests->link, "out of memory");
    if (link_has_failed(requests->link))
        return draft->id;
    /* The daemon would close the connection on a message past its limit. */
    if (size > requests->size_limit && effect != EFFECT_CONNECTION) {
        TerrainError error;
        set_error(&error, TERRAIN_TOO_LARGE, "the request takes %zu bytes, and the limit is %zu",
                  size, (size_t)requests->size_limit);
        refuse(requests, draft, &error);
        return draft->id;
    }
    Pending *pending = keep_draft(requests);
    if (!pending)
        link_fail(requests->link, "out of memory");
    else if (may_send_now(requests, effect))
        transmit(requests, pending);
    return draft->id;
}

void requests_resend(Requests *requests)
{
    Pending *pending;
    requests->resend_at = NEVER;
    TAILQ_FOREACH (pending, &requests->in_order, order) {
        if (!pending->is_sent)
            transmit(requests, pending);
    }
}

void requests_ask_for_packed(Requests *requests, Pending *pending)
{
    Request *request = &pending->request;
    Buffer bytes = {0};
    request->is_lattice = request->restarts = pending->is_sent = false;
    rpc_begin_request(&bytes, request->id, request->method->name);
    request->write_packed(&bytes, request);
    if (bytes.failed || bytes.size > pending->size) {
        link_fail(requests->link, "out of memory");
    } else {
        memcpy(pending->bytes, bytes.data, bytes.size);
        pending->size = bytes.size;
    }
    buffer_free(&bytes);
}

static bool may_have_applied(const Pending *pending)
{
    return pending->request.method->effect == EFFECT_EDIT && pending->times_sent > pending->is_sent;
}

bool requests_retry(Requests *requests, Pending *pending, TerrainError *error)
{
    /* The daemon gives these codes before it looks up an edit's id, so they say nothing of an
     * earlier try. */
    const TerrainCode code = error->code;
    if (may_have_applied(pending) &&
        (code == TERRAIN_BUSY || code == TERRAIN_CANCELLED || code == TERRAIN_UNAUTHORIZED))
        error->code = TERRAIN_IN_DOUBT;
    const int64_t due = clock_now() + RESEND_TIME;
    const bool resumes_watch = request_resumes(&pending->request) &&
                               pending->request.method->effect == EFFECT_WATCH &&
                               (code == TERRAIN_BUSY || code == TERRAIN_UNAVAILABLE);
    const bool is_in_doubt = error->code == TERRAIN_IN_DOUBT && code != TERRAIN_UNAUTHORIZED &&
                             !pending->is_cancelled && due + RESEND_TIME < pending->deadline;
    if (!requests->link->reconnects || !(resumes_watch || is_in_doubt))
        return false;
    pending->is_sent = false;
    requests->resend_at = MIN(requests->resend_at, due);
    return true;
}

static void give_up(Requests *requests, Pending *pending, TerrainCode code, const char *message)
{
    TerrainError error;
    set_error(&error, may_have_applied(pending) ? TERRAIN_IN_DOUBT : code, "%s", message);
    refuse(requests, &pending->request, &error);
    requests_remove(requests, pending);
}

void requests_note_disconnect(Requests *requests)
{
    requests->resend_at = NEVER;
    for (Pending *next, *pending = TAILQ_FIRST(&requests->in_order); pending; pending = next) {
        next = TAILQ_NEXT(pending, order);
        pending->connections_lost += pending->is_sent;
        pending->is_sent = false;
        if (pending->request.recipient == TO_LIBRARY)
            requests_remove(requests, pending);
        else if (pending->is_cancelled)
            give_up(requests, pending, TERRAIN_CANCELLED, "the request was cancelled");
        else if (pending->connections_lost >= MOST_CONNECTIONS_LOST)
            give_up(requests, pending, TERRAIN_UNAVAILABLE, "the connection was lost at each try");
    }
}

void requests_refuse_edits(Requests *requests)
{
    TerrainError error;
    set_error(&error, TERRAIN_CONFLICT, "the world has other ground now, so the edit was dropped");
    for (Pending *next, *pending = TAILQ_FIRST(&requests->in_order); pending; pending = next) {
        next = TAILQ_NEXT(pending, order);
        if (pending->request.method->effect == EFFECT_EDIT) {
            refuse(requests, &pending->request, &error);
            requests_remove(requests, pending);
        }
    }
}

void requests_cancel(Requests *requests, uint32_t id)
{
    Pending *pending = requests_find(requests, id);
    if (!pending || pending->request.recipient == TO_LIBRARY || link_has_failed(requests->link))
        return;
    if (!pending->is_sent) {
        give_up(requests, pending, TERRAIN_CANCELLED, "the request was cancelled");
        return;
    }
    pending->is_cancelled = true;
    wire_pack_cancel_args(request_begin(requests, &cancel_method, TO_LIBRARY),
                          &(WireCancelArgs){id});
    request_send(requests);
}
