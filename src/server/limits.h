/* What one client may ask for. docs/limits.md explains each. */
#pragma once

#include "base/util.h"

#define MAX_MESSAGE_BYTES (8 * MIB)
#define MAX_MESSAGE_ELEMENTS ((size_t)1 << 20)
#define MAX_RAYS ((size_t)65536)
#define MAX_REPLY_BYTES (32 * MIB)
#define MAX_CONNECTIONS ((size_t)16384)
#define MAX_ORIGIN_METRES 1e15

/* Past any of these, a connection is not read until it has caught up. */
#define MAX_IN_FLIGHT ((size_t)256)
#define MAX_IN_FLIGHT_BYTES (32 * MIB)
#define MAX_UNSENT_BYTES (1 * MIB)

/* How long a stopping daemon waits for clients to take their replies. */
#define STOP_GRACE_MS 2000
