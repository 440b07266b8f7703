/* Driving a client from your own loop. Once a frame:
 *
 *     TerrainEvent event;
 *     while (terrain_poll(client, 0, &event)) {
 *         ...
 *         terrain_free(event.result);
 *     }
 *
 * A terrain_send_ call only queues its request; terrain_poll() and the blocking calls send it.
 * Each request ends in exactly one event, in any order, unless TERRAIN_EVENT_CLOSED comes first. */
#pragma once

#include "chunk.h"
#include "log.h"
#include "move.h"
#include "probe.h"
#include "revert.h"
#include "token.h"
#include "view.h"

typedef enum TerrainEventType {
    TERRAIN_EVENT_ERROR,  /* the request failed */
    TERRAIN_EVENT_CLOSED, /* the connection failed for good; it is the last event */
    TERRAIN_EVENT_DONE,   /* the request succeeded, and has no result */
    TERRAIN_EVENT_CHUNK,
    TERRAIN_EVENT_RAY,
    TERRAIN_EVENT_RAYS,
    TERRAIN_EVENT_STATS,
    TERRAIN_EVENT_EDIT,
    TERRAIN_EVENT_CHANGED, /* from a watch */
    TERRAIN_EVENT_LOG,
    TERRAIN_EVENT_BACKUP,
    TERRAIN_EVENT_COMMIT, /* from a view */
    TERRAIN_EVENT_HEIGHTS,
    TERRAIN_EVENT_SAMPLES,
    TERRAIN_EVENT_SWEEP,
    TERRAIN_EVENT_TOKEN, /* from a grant */
    TERRAIN_EVENT_FULL_EDIT,
    TERRAIN_EVENT_COPY,
    TERRAIN_EVENT_PRUNE,
    TERRAIN_EVENT_RESULT, /* from a call by name */

    /* Only for a client from terrain_open(). An offline one's error is TERRAIN_UNAUTHORIZED if the
     * daemon refused its token, and it is waiting for another. */
    TERRAIN_EVENT_CONNECTED, /* a connection is up, and terrain_info() describes its daemon */
    TERRAIN_EVENT_OFFLINE,   /* one was lost or not made, as `error` says; the client tries again */

    TERRAIN_EVENT_MOVES,
} TerrainEventType;

typedef struct TerrainEvent {
    TerrainEventType type;
    TerrainRequest request; /* 0 if the event answers none */
    TerrainError error;
    union {
        void *result; /* yours to free; NULL if the type has none */
        TerrainChunk *chunk;
        TerrainRayResult *ray;
        TerrainRayBatch *rays;
        TerrainHeights *heights;
        TerrainSamples *samples;
        TerrainRayResult *sweep;
        TerrainCounts *stats;
        TerrainEditResult *edit;
        TerrainChange *change;
        TerrainCommit *commit;
        TerrainLogPage *log;
        TerrainBackupPiece *backup;
        TerrainToken *token;
        TerrainFullEditResult *full_edit;
        TerrainCopy *copy;
        TerrainPruneResult *prune;
        TerrainBytes *bytes;
        TerrainMoves *moves;
    };
} TerrainEvent;

/* Sends and receives, and returns true with the next event. It waits up to `timeout_ms` for one:
 * 0 never blocks, and -1 waits as long as it takes. After TERRAIN_EVENT_CLOSED it is always false.
 */
TERRAIN_API bool terrain_poll(TerrainClient *client, int timeout_ms, TerrainEvent *event);

/* For a loop that sleeps in poll() or the like. Once terrain_poll() has returned false, call it
 * again when this socket is readable, or is writable while terrain_wants_write(), or after
 * terrain_wait_ms(), which is -1 for never. Ask for all three each time: reconnecting closes the
 * socket, and for a while it is -1. */
TERRAIN_API int terrain_socket(const TerrainClient *client);
TERRAIN_API bool terrain_wants_write(const TerrainClient *client);
TERRAIN_API int terrain_wait_ms(const TerrainClient *client);

/* The request ends with TERRAIN_CANCELLED, unless it has ended already. */
TERRAIN_API void terrain_cancel(TerrainClient *client, TerrainRequest request);
