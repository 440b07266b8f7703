/* What one client may ask for. docs/limits.md explains each. */
#pragma once

#include "base/util.h"
#include "wire/protocol.gen.h" /* the limits on arguments */

#define MAX_MESSAGE_ELEMENTS ((size_t)1 << 20)
#define MAX_BODY_CELLS 64 /* a body's radius, its half height and its step */
#define MAX_MOTION_CELLS 65536
#define MAX_CONNECTIONS (16384 + MAX_SPARE_CONNECTIONS)
#define MAX_SPARE_CONNECTIONS ((size_t)256) /* for backends, and those yet to show a token */
#define MAX_ORIGIN_METRES 1e15
#define MAX_BRUSH_CELLS 512                            /* along each axis */
#define MAX_PREFAB_BYTES (MAX_MESSAGE_BYTES - 4 * KIB) /* so that one message can paste it */
#define MAX_WATCHES ((size_t)1024)
#define MAX_VIEWS ((size_t)256)
#define TICKET_MS 300000
#define PASS_DAYS 30

/* Until a connection has shown a token. */
#define STRANGER_MESSAGE_BYTES (4 * KIB) /* with no role */
#define GUEST_MESSAGE_BYTES (512 * KIB)  /* with the anonymous one, beyond loopback */
#define STRANGER_DEADLINE_MS 5000

/* Past any of these, a connection is not read until it has caught up. */
#define MAX_IN_FLIGHT ((size_t)256)
#define MAX_QUEUED_CHUNKS ((size_t)8192) /* these do not count as in flight */
#define MAX_IN_FLIGHT_BYTES (32 * MIB)
#define MAX_UNSENT_BYTES (1 * MIB)

/* How often deadlines and heartbeats are seen to. */
#define SWEEP_MS 250

/* The longest time between a WebSocket's pings, or between heartbeats. Proxies allow 30 s or more.
 */
#define PING_MS MAX_HEARTBEAT_MS

/* How long a stopping daemon waits for clients to take their replies. */
#define STOP_GRACE_MS 2000
