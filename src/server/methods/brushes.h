/* Converts the brushes of a request to the engine's, and to the bytes that the log keeps. Any
 * thread. */
#pragma once

#include "server/methods/shapes.h"

/* Fills `brushes`, which must be all zeros, and appends the list to `stored`, coded so that equal
 * brushes give equal bytes. The data of a paste then points into `stored`. */
bool read_brushes(const World *world, const Collection *list, Brush *brushes, Buffer *stored,
                  Error *error);
