/* The inside of libterrain. A client belongs to one thread at a time. */
#pragma once

#include <terrain/terrain.h>

#include "client/reply.h"
#include "wire/frame.h"
#include "wire/rpc.h"

/* A request's id says how to decode its reply and who wants it, so no table of requests is kept. */
typedef enum Verb {
    VERB_HELLO,
    VERB_CHUNK,
    VERB_RAY,
    VERB_RAYS,
    VERB_STATS,
    VERB_CANCEL,
    VERB_EDIT,
    VERB_WATCH,
    VERB_UNWATCH,
    VERB_LOG,
    VERB_BACKUP,
    VERB_VIEW,
    VERB_TICKET,
    VERB_HEIGHT,
    VERB_SAMPLE,
    VERB_SWEEP,
    VERB_COUNT
} Verb;

typedef enum Delivery {
    TO_POLL,
    TO_CALLER, /* of a blocking call; dropped if nobody is waiting */
} Delivery;

struct TerrainClient {
    int socket;
    int timeout_ms;
    TerrainInfo *info;
    TerrainError failure; /* why the connection ended, once it has */
    bool failure_reported;

    Buffer output;
    size_t output_sent;
    size_t request_start; /* in `output`, of the request being written */
    uint32_t last_id;

    Buffer input;
    FrameScanner scanner;
    msgpack_zone zone;

    uint32_t awaited_id;
    Reply *awaited;
    Reply *gathered; /* see gather_update() */
    Reply *first_event, **next_event;
};

/* The caller writes one map of arguments, then calls one of the next three. */
Buffer *request_begin(TerrainClient *client, Verb verb, Delivery delivery);
TerrainRequest request_send(TerrainClient *client);
void *request_wait(TerrainClient *client, TerrainError *error);
bool request_succeeds(TerrainClient *client, TerrainError *error);

/* A moment takes one pair, whose value is nil for the latest revision. */
void put_moment(Buffer *out, TerrainMoment moment);

void put_format(Buffer *out, TerrainFormat format);

/* Two pairs. */
void put_ray(Buffer *out, const TerrainRay *ray); /* three pairs */
void put_box(Buffer *out, TerrainBox box);

/* Starts a map, with room for `more_pairs`. */
void write_shape(Buffer *out, const TerrainShape *shape, size_t more_pairs);

/* A connected socket that does not block, or -1. */
int socket_connect(const char *address, int timeout_ms, TerrainError *error);

void fail_with(TerrainError *error, TerrainCode code, const char *format, ...) PRINTF_LIKE(3, 4);

static inline Vec3 from_public(TerrainVec3 vector)
{
    return vec3(vector.x, vector.y, vector.z);
}

static inline TerrainVec3 to_public(Vec3 vector)
{
    return (TerrainVec3){vector.x, vector.y, vector.z};
}
