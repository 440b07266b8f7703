/* Calls by name, with arguments and results in MessagePack, for bindings to other languages.
 * proto/README.md has each method's keys. */
#pragma once

#include "chunk.h"

/* `arguments` is one map, or empty for none. The result is the reply's, as the daemon sent it.
 * NULL on failure. The send form ends in TERRAIN_EVENT_RESULT.
 *
 * The request is retried as its typed call's is: an edit or a revert gets an `id` if it has none,
 * and a read never answers from an older revision than one already seen. The methods that the
 * library keeps state for are refused, since they need their typed calls: hello, heartbeat, cancel,
 * view, watch and unwatch. */
TERRAIN_API TerrainBytes *terrain_call(TerrainClient *client, const char *method,
                                       TerrainBytes arguments, TerrainError *error);
TERRAIN_API TerrainRequest terrain_send_call(TerrainClient *client, const char *method,
                                             TerrainBytes arguments);

/* The result of the latest `hello`, in MessagePack. It is empty before the first, and lasts until
 * the next terrain_poll() or blocking call. */
TERRAIN_API TerrainBytes terrain_hello(const TerrainClient *client);
