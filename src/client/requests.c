#include "client/requests.h"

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

void requests_init(Requests *requests, Link *link, Inbox *inbox)
{
    *requests = (Requests){link, inbox, .size_limit = UINT64_MAX, .resend_at = NEVER};
}

void requests_free(Requests *requests)
{
    pending_list_free(&requests->pending);
    buffer_free(&requests->draft.have);
    buffer_free(&requests->draft_bytes);
}

Buffer *request_begin_named(Requests *requests, const Method *method, const char *name,
                            Recipient recipient)
{
    const uint32_t id = requests->draft.id % UINT32_MAX + 1;
    buffer_free(&requests->draft.have);
    requests->draft = (Request){.id = id, .method = method, .recipient = recipient};
    requests->draft_bytes.size = 0;
    requests->draft_fault.code = TERRAIN_OK;
    rpc_begin_request(&requests->draft_bytes, id, name);
    return &requests->draft_bytes;
}

Buffer *request_begin(Requests *requests, const Method *method, Recipient recipient)
{
    return request_begin_named(requests, method, method->name, recipient);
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
    const uint64_t revision = MAX(request->min_revision, requests->revision_seen);
    for (size_t i = 0; request->has_min_revision && i < sizeof revision; i++)
        pending->bytes[pending->size - 1 - i] = (uint8_t)(revision >> 8 * i);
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
    /* A subscription must be restored before any request that changes it is sent. */
    if (!pending_add(&requests->pending, pending, request_resumes(&pending->request))) {
        free(pending);
        return NULL;
    }
    requests->draft.have = (Buffer){0};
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

/* The daemon would close the connection on a message past its limit. */
static bool is_too_large(const Requests *requests, const Request *request, size_t size,
                         TerrainError *error)
{
    if (size <= requests->size_limit || request->method->effect == EFFECT_CONNECTION)
        return false;
    set_error(error, TERRAIN_TOO_LARGE, "the request takes %zu bytes, and the limit is %zu", size,
              (size_t)requests->size_limit);
    return true;
}

TerrainRequest request_send(Requests *requests)
{
    const Request *draft = &requests->draft;
    TerrainError *fault = &requests->draft_fault;
    if (requests->draft_bytes.failed)
        link_fail(requests->link, "out of memory");
    if (link_has_failed(requests->link))
        return draft->id;
    if (fault->code != TERRAIN_OK ||
        is_too_large(requests, draft, requests->draft_bytes.size, fault)) {
        refuse(requests, draft, fault);
        return draft->id;
    }
    Pending *pending = keep_draft(requests);
    if (!pending)
        link_fail(requests->link, "out of memory");
    else if (may_send_now(requests, draft->method->effect))
        transmit(requests, pending);
    return draft->id;
}

static bool may_have_applied(const Pending *pending)
{
    return pending->request.method->effect == EFFECT_EDIT && pending->times_sent > pending->is_sent;
}

static void give_up(Requests *requests, Pending *pending, TerrainCode code, const char *message)
{
    TerrainError error;
    set_error(&error, may_have_applied(pending) ? TERRAIN_IN_DOUBT : code, "%s", message);
    refuse(requests, &pending->request, &error);
    pending_remove(&requests->pending, pending);
}

void requests_resend(Requests *requests)
{
    requests->resend_at = NEVER;
    for (Pending *next, *pending = requests->pending.first; pending; pending = next) {
        next = pending->next;
        TerrainError error;
        if (pending->is_sent)
            continue;
        /* The request may have been written before this daemon's limit was known. */
        if (pending->request.recipient != TO_LIBRARY &&
            is_too_large(requests, &pending->request, pending->size, &error))
            give_up(requests, pending, error.code, error.message);
        else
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

void requests_note_disconnect(Requests *requests)
{
    requests->resend_at = NEVER;
    for (Pending *next, *pending = requests->pending.first; pending; pending = next) {
        next = pending->next;
        pending->connections_lost += pending->is_sent;
        pending->is_sent = false;
        if (pending->request.recipient == TO_LIBRARY)
            pending_remove(&requests->pending, pending);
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
    for (Pending *next, *pending = requests->pending.first; pending; pending = next) {
        next = pending->next;
        if (pending->request.method->effect == EFFECT_EDIT) {
            refuse(requests, &pending->request, &error);
            pending_remove(&requests->pending, pending);
        }
    }
}

void requests_cancel(Requests *requests, uint32_t id)
{
    Pending *pending = pending_find(&requests->pending, id);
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
