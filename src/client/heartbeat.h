/* Notices a frozen daemon or a dead link by its silence. The daemon is asked to send heartbeats,
 * rather than pinged, because it reads nothing from a client that has too many requests in flight.
 * It belongs to its client. */
#pragma once

#include <terrain/terrain.h>

/* A time of 0 means that silence is never a failure. */
typedef struct Heartbeat {
    int64_t wanted;  /* the timeout that the user set */
    int64_t timeout; /* the one in force, which is no shorter until the daemon has agreed */
    int64_t longest_interval; /* that this daemon offers; 0 if it sends no heartbeats */
    uint32_t request;         /* the latest */
    int64_t due;              /* when half of the timeout has passed in silence, or NEVER */
    bool is_overdue;          /* and this is the second half */
} Heartbeat;

/* For a link that has just come up, before any other request is sent on it. */
void heartbeat_start(TerrainClient *client);

/* For the daemon's reply to a request for heartbeats. */
void heartbeat_confirm(Heartbeat *heartbeat, uint32_t request);

/* For any bytes from the daemon. */
void heartbeat_hear(Heartbeat *heartbeat);

/* For a socket that had nothing to read at `now`. Returns whether the timeout has passed. */
bool heartbeat_miss(Heartbeat *heartbeat, int64_t now);
