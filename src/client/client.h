/* The inside of libterrain. A client belongs to one thread at a time. */
#pragma once

#include <terrain/terrain.h>

#include "client/heartbeat.h"
#include "client/link.h"
#include "client/resume.h"
#include "wire/frame.h"
#include "wire/rpc.h"

/* A request's id says how to decode its reply and who wants it. */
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
    VERB_HEARTBEAT,
    VERB_COUNT
} Verb;

typedef enum Delivery {
    TO_POLL,
    TO_CALLER, /* of a blocking call; dropped if nobody is waiting */
    TO_RESUME, /* the library's own, which restores a view or a watch */
} Delivery;

enum {
    DEFAULT_HEARTBEAT_TIMEOUT_MS = 8000,
    VERB_BITS = 5,
    SERIAL_SHIFT = VERB_BITS + 2, /* above the Delivery */
};

static inline Verb verb_of(uint32_t id)
{
    return (Verb)(id % (1 << VERB_BITS));
}

static inline Delivery delivery_of(uint32_t id)
{
    return (Delivery)(id % (1 << SERIAL_SHIFT) >> VERB_BITS);
}

struct TerrainClient {
    char *address, *token; /* owned */
    int timeout_ms;
    bool reconnects;
    Reply *hello;
    TerrainInfo *info;      /* its result */
    uint64_t revision_seen; /* the latest of this epoch, which no read may fall short of */

    Link link;
    Heartbeat heartbeat;
    int64_t give_up_at;   /* while the link is not up */
    TerrainError failure; /* why the connection ended for good, once it has */
    bool failure_reported;

    Buffer request; /* the one being written */
    Purpose purpose;
    uint32_t last_id;
    Backlog backlog;
    Subscription *subscriptions;

    FrameScanner scanner;
    msgpack_zone zone;

    uint32_t awaited_id;
    Reply *awaited;
    Reply *gathered; /* see gather_update() */
    Reply *first_event, **next_event;
};

/* Not yet connected. NULL when out of memory. */
TerrainClient *client_create(const TerrainOptions *options);

/* Ends the connection for good. */
void client_fail(TerrainClient *client, const char *cause);

static inline bool client_has_failed(const TerrainClient *client)
{
    return client->failure.code != TERRAIN_OK;
}

/* For what begins now. */
int64_t client_deadline(const TerrainClient *client);

/* One of hello's limits, or `otherwise` if the daemon has no such. */
uint64_t limit_of(const TerrainInfo *info, const char *name, uint64_t otherwise);

/* Takes the reply to hello, and goes on from where the last connection ended. */
void client_greet(TerrainClient *client, Reply *hello, const Value *token);

/* Those that are whole in the link's input. */
void client_take_messages(TerrainClient *client);

/* NULL when out of memory, which fails the client. Delivering takes the reply. */
Reply *client_reply(TerrainClient *client, uint32_t id, size_t result_size);
void client_deliver(TerrainClient *client, Reply *reply);

/* The caller writes one map of arguments, then calls one of the next four. */
Buffer *request_begin(TerrainClient *client, Verb verb, Delivery delivery);
TerrainRequest request_send(TerrainClient *client);
void request_send_once(TerrainClient *client); /* it means nothing on another connection */
void *request_wait(TerrainClient *client, TerrainError *error);
bool request_succeeds(TerrainClient *client, TerrainError *error);

/* Ends a request with an error that is not the daemon's. */
void request_refuse(TerrainClient *client, uint32_t id, TerrainCode code, const char *format, ...)
    PRINTF_LIKE(4, 5);

/* Each begins a request and writes its arguments. */
void write_view(TerrainClient *client, const TerrainView *view, Delivery delivery);
void write_watch(TerrainClient *client, const TerrainWatch *watch, Delivery delivery);

/* One pair of the request being written. */
void put_moment(TerrainClient *client, TerrainMoment moment);

void put_format(Buffer *out, TerrainFormat format);

void put_ray(Buffer *out, const TerrainRay *ray); /* three pairs */
void put_box(Buffer *out, TerrainBox box);        /* two */

/* Starts a map, with room for `more_pairs`. */
void write_shape(Buffer *out, const TerrainShape *shape, size_t more_pairs);

void fail_with(TerrainError *error, TerrainCode code, const char *format, ...) PRINTF_LIKE(3, 4);

static inline Vec3 from_public(TerrainVec3 vector)
{
    return vec3(vector.x, vector.y, vector.z);
}

static inline TerrainVec3 to_public(Vec3 vector)
{
    return (TerrainVec3){vector.x, vector.y, vector.z};
}
