/* Writes requests, and keeps each until its reply comes, so that a new connection can send it
 * again. The requests belong to their client. */
#pragma once

#include <sys/queue.h>

#include "client/inbox.h"
#include "wire/messages.gen.h"

/* What a method changes on the daemon, which decides how it is retried and resumed. */
typedef enum MethodEffect {
    EFFECT_READ,       /* changes nothing, or nothing more when it is repeated */
    EFFECT_CONNECTION, /* means nothing on another connection, so it is sent only once */
    EFFECT_EDIT,
    EFFECT_VIEW,
    EFFECT_WATCH,
    EFFECT_UNWATCH,
} MethodEffect;

/* A method or a notification of the protocol. Each is defined beside its public calls. */
typedef struct Method {
    const char *name;
    TerrainEventType event;
    size_t result_size;
    Decoder *decode; /* NULL if there is no result */
    MethodEffect effect;
} Method;

typedef struct Request {
    uint32_t id; /* first, since it is the key */
    const Method *method;
    Recipient recipient;
    uint64_t min_revision; /* what the caller asked for */
    bool has_min_revision; /* then it is the last 8 bytes of the message */

    /* A request may ask for the lattice format in place of `packed`. Then `write_packed` writes the
     * arguments that ask for `packed` itself, which must take no more bytes. */
    bool is_lattice;
    void (*write_packed)(Buffer *out, const struct Request *request);
    bool restarts; /* its view */
    Buffer have;   /* owned; see have.h */

    /* These arguments are kept for writing them again. The method's writer sets them. */
    union {
        TerrainView view; /* with no `have`, but with its count */
        TerrainWatch watch;
        WireChunkArgs chunk; /* with no `etag` */
    };
} Request;

/* A request that has no reply yet. */
typedef struct Pending {
    Request request; /* first, since it holds the key */
    TAILQ_ENTRY(Pending) order;
    int64_t deadline; /* for sending it again */
    int times_sent, connections_lost;
    bool is_sent; /* on this connection */
    bool is_cancelled;
    size_t size;
    uint8_t bytes[];
} Pending;

typedef struct Requests {
    Link *link;
    Inbox *inbox;
    uint64_t size_limit;    /* the daemon's, for one message */
    uint64_t revision_seen; /* the latest of this epoch, which no read may fall short of */

    Request draft; /* the request being written, or else the last one */
    Buffer draft_bytes;

    TAILQ_HEAD(, Pending) in_order;
    void *by_id;       /* a tsearch() tree, which owns each Pending */
    int64_t resend_at; /* for the requests that the daemon could not take just now, or NEVER */
} Requests;

void requests_init(Requests *requests, Link *link, Inbox *inbox);
void requests_free(Requests *requests);

/* The caller writes one map of arguments to the buffer, and then sends the request. */
Buffer *request_begin(Requests *requests, const Method *method, Recipient recipient);

/* Gives the moment for those arguments, and notes it in the draft. Each time that the request is
 * sent, its `min_revision` is raised to the latest revision seen. */
WireMoment request_moment(Requests *requests, TerrainMoment moment);

/* Queues the draft. While the link is not up, it waits for requests_resend(). */
TerrainRequest request_send(Requests *requests);

Pending *requests_find(const Requests *requests, uint32_t id);
void requests_remove(Requests *requests, Pending *pending);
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
