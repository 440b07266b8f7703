#include <endian.h>
#include <search.h>
#include <stdlib.h>

#include "client/client.h"

#define RESEND_TIME (250 * MILLISECOND)

enum {
    MOST_CONNECTIONS = 8 /* that one request may outlast: it could be what ends them */
};

static int compare_ids(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(uint32_t));
}

void backlog_init(Backlog *backlog)
{
    *backlog = (Backlog){.resend_at = NEVER};
    TAILQ_INIT(&backlog->in_order);
}

void backlog_free(Backlog *backlog)
{
    tdestroy(backlog->by_id, free);
}

Pending *backlog_find(const Backlog *backlog, uint32_t id)
{
    Pending **found = tfind(&id, &backlog->by_id, compare_ids);
    return found ? *found : NULL;
}

void backlog_remove(Backlog *backlog, Pending *pending)
{
    tdelete(pending, &backlog->by_id, compare_ids);
    TAILQ_REMOVE(&backlog->in_order, pending, link);
    free(pending);
}

static void send_one(TerrainClient *client, Pending *pending)
{
    const Purpose *purpose = &pending->purpose;
    const uint64_t floor = htobe64(MAX(purpose->floor, client->revision_seen));
    if (purpose->floor_at)
        memcpy(pending->bytes + purpose->floor_at, &floor, sizeof floor);
    pending->is_out = true;
    pending->times_sent++;
    if (!buffer_append(&client->link.output, pending->bytes, pending->size))
        client_fail(client, "out of memory");
}

void backlog_add(TerrainClient *client)
{
    Backlog *backlog = &client->backlog;
    const Buffer *request = &client->request;
    Pending *pending = malloc(sizeof *pending + request->size);
    if (pending) {
        *pending = (Pending){client->last_id, .purpose = client->purpose,
                             .deadline = client_deadline(client), .size = request->size};
        memcpy(pending->bytes, request->data, request->size);
    }
    if (!pending || !tsearch(pending, &backlog->by_id, compare_ids)) {
        free(pending);
        client_fail(client, "out of memory");
        return;
    }
    /* What restores a view or a watch comes before any change to it. */
    if (delivery_of(pending->id) == TO_RESUME)
        TAILQ_INSERT_HEAD(&backlog->in_order, pending, link);
    else
        TAILQ_INSERT_TAIL(&backlog->in_order, pending, link);
    /* Nor may an edit, or a change to a watch, overtake one that waits to be sent again. */
    const Verb verb = verb_of(pending->id);
    const bool must_wait = backlog->resend_at != NEVER &&
                           (verb == VERB_EDIT || verb == VERB_WATCH || verb == VERB_UNWATCH);
    if (client->link.state == LINK_UP && !must_wait)
        send_one(client, pending);
}

void backlog_send(TerrainClient *client)
{
    Pending *pending;
    client->backlog.resend_at = NEVER;
    TAILQ_FOREACH (pending, &client->backlog.in_order, link) {
        if (!pending->is_out)
            send_one(client, pending);
    }
}

static bool may_have_applied(const Pending *pending)
{
    return verb_of(pending->id) == VERB_EDIT && pending->times_sent > pending->is_out;
}

bool backlog_retries(TerrainClient *client, Pending *pending, TerrainError *error)
{
    /* These refuse an edit before its id is looked up, so they say nothing of an earlier try. */
    const TerrainCode code = error->code;
    if (may_have_applied(pending) &&
        (code == TERRAIN_BUSY || code == TERRAIN_CANCELLED || code == TERRAIN_UNAUTHORIZED))
        error->code = TERRAIN_IN_DOUBT;
    const int64_t due = clock_now() + RESEND_TIME;
    const bool resumes_watch = delivery_of(pending->id) == TO_RESUME &&
                               verb_of(pending->id) == VERB_WATCH &&
                               (code == TERRAIN_BUSY || code == TERRAIN_UNAVAILABLE);
    const bool is_in_doubt = error->code == TERRAIN_IN_DOUBT && code != TERRAIN_UNAUTHORIZED &&
                             !pending->is_cancelled && due + RESEND_TIME < pending->deadline;
    if (!client->reconnects || !(resumes_watch || is_in_doubt))
        return false;
    pending->is_out = false;
    client->backlog.resend_at = MIN(client->backlog.resend_at, due);
    return true;
}

static void give_up(TerrainClient *client, Pending *pending, TerrainCode code, const char *message)
{
    if (delivery_of(pending->id) != TO_RESUME)
        request_refuse(client, pending->id, may_have_applied(pending) ? TERRAIN_IN_DOUBT : code,
                       "%s", message);
    backlog_remove(&client->backlog, pending);
}

void backlog_recall(TerrainClient *client)
{
    client->backlog.resend_at = NEVER;
    for (Pending *next, *pending = TAILQ_FIRST(&client->backlog.in_order); pending;
         pending = next) {
        next = TAILQ_NEXT(pending, link);
        pending->losses += pending->is_out;
        pending->is_out = false;
        if (pending->is_cancelled || delivery_of(pending->id) == TO_RESUME)
            give_up(client, pending, TERRAIN_CANCELLED, "the request was cancelled");
        else if (pending->losses >= MOST_CONNECTIONS)
            give_up(client, pending, TERRAIN_UNAVAILABLE, "the connection was lost at each try");
    }
}

bool backlog_cancel(TerrainClient *client, uint32_t id)
{
    Pending *pending = backlog_find(&client->backlog, id);
    if (pending && pending->is_out)
        return pending->is_cancelled = true;
    if (pending)
        give_up(client, pending, TERRAIN_CANCELLED, "the request was cancelled");
    return false;
}
