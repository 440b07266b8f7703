/* libterrain: the C client of terraind. Include this header, and link with -lterrain.
 *
 * Each method comes in two forms. terrain_chunk() and its like block until the reply is there.
 * terrain_send_chunk() and its like return at once, and the reply comes from terrain_poll().
 * The two can be mixed on one client.
 *
 * A query of all zeros has every default. Whatever a query points to is copied before the call
 * returns. Every result belongs to the caller, who passes it to terrain_free(); it does not depend
 * on its client. A client is for one thread at a time. */
#pragma once

#include "call.h"
#include "chunk.h"
#include "client.h"
#include "edit.h"
#include "events.h"
#include "log.h"
#include "move.h"
#include "network.h"
#include "probe.h"
#include "ray.h"
#include "revert.h"
#include "rules.h"
#include "token.h"
#include "view.h"
