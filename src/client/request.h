/* What libterrain keeps of a request, beside its bytes. */
#pragma once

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
    const char *name; /* NULL for a call by name */
    TerrainEventType event;
    size_t result_size;
    Decoder *decode; /* NULL if there is no result */
    MethodEffect effect;
} Method;

typedef struct Request {
    uint32_t id;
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
