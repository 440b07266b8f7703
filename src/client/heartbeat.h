/* Notices a frozen daemon or a dead link by its silence. The daemon is asked to send heartbeats,
 * rather than pinged, because it reads nothing from a client that has too many requests in flight.
 * A heartbeat belongs to its client. */
#pragma once

#include "client/requests.h"

enum {
    DEFAULT_HEARTBEAT_TIMEOUT_MS = 8000
};

/* A timeout of 0 means that silence is never a failure. */
typedef struct Heartbeat {
    int64_t wanted;  /* the timeout that the user set */
    int64_t timeout; /* the timeout in force, which gets shorter only once the daemon has agreed */
    int64_t slack;   /* added to it, since a token's `max_rate` slows the heartbeats too */
    int64_t longest_interval; /* that this daemon offers; 0 if it sends no heartbeats */
    uint32_t request;         /* the latest request for heartbeats */
    int64_t due;              /* when half of the timeout has passed in silence, or NEVER */
    bool is_overdue;          /* the first half has passed, and `due` ends the second */
} Heartbeat;

/* Asks for heartbeats on a link that has just come up, before any other request is sent on it. */
void heartbeat_start(Heartbeat *heartbeat, Requests *requests, int64_t longest_interval);

/* Stops timing the silence while the link is not up. */
void heartbeat_stop(Heartbeat *heartbeat);

/* See terrain_set_heartbeat_timeout(). */
void heartbeat_set_timeout(Heartbeat *heartbeat, Requests *requests, int timeout_ms);

/* Puts the wanted timeout in force, if `request`, which succeeded, is the one that asked for it. */
void heartbeat_confirm(Heartbeat *heartbeat, uint32_t request);

/* Notes that bytes have come from the daemon. */
void heartbeat_hear(Heartbeat *heartbeat);

/* Notes that there was nothing to read at `now`. Returns whether the timeout has passed. */
bool heartbeat_miss(Heartbeat *heartbeat, int64_t now);
