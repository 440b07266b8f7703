/* Writes requests, and keeps each until its reply comes, so that a new connection can send it
 * again. The requests belong to their client. */
#pragma once

#include "client/pending.h"

typedef struct Requests {
    Link *link;
    Inbox *inbox;
    uint64_t size_limit;    /* the daemon's, for one message */
    uint64_t revision_seen; /* the latest of this epoch, which no read may fall short of */

    Request draft; /* the request being written, or else the last one */
    Buffer draft_bytes;
    TerrainError draft_fault; /* its writer may set this, and then it fails without being sent */

    PendingList pending;
    int64_t resend_at; /* for the requests that the daemon could not take just now, or NEVER */
} Requests;

void requests_init(Requests *requests, Link *link, Inbox *inbox);
void requests_free(Requests *requests);

/* The caller writes one map of arguments to the buffer, and then sends the request. */
Buffer *request_begin(Requests *requests, const Method *method, Recipient recipient);
Buffer *request_begin_named(Requests *requests, const Method *method, const char *name,
                            Recipient recipient);

/* Gives the moment for those arguments, and notes it in the draft. Each time that the request is
 * sent, its `min_revision` is raised to the latest revision seen. */
WireMoment request_moment(Requests *requests, TerrainMoment moment);

/* Queues the draft. While the link is not up, it waits for requests_resend(). */
TerrainRequest request_send(Requests *requests);

void requests_cancel(Requests *requests, uint32_t id);

/* Sends, in order, the requests that have not been sent on this connection. */
void requests_resend(Requests *requests);

/* Returns whether a request that the daemon refused will be sent again. If the request is an edit
 * that an earlier try may have applied, the error's code becomes TERRAIN_IN_DOUBT. */
bool requests_retry(Requests *requests, Pending *pending, TerrainError *error);

/* Makes a request for the lattice format ask for `packed`. It waits for requests_resend(). */
void requests_ask_for_packed(Requests *requests, Pending *pending);

/* Ends the requests that are not worth sending on the next connection. */
void requests_note_disconnect(Requests *requests);

/* Ends every edit with TERRAIN_CONFLICT, because the ground that it was meant for is gone. */
void requests_refuse_edits(Requests *requests);

/* Whether the request restores a view or a watch on a new connection. */
static inline bool request_resumes(const Request *request)
{
    return request->recipient == TO_LIBRARY && request->method->effect != EFFECT_CONNECTION;
}
