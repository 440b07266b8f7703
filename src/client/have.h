/* A program's `have` list. It names meshes, which a view in the lattice format does not send, so
 * the library marks those chunks as unchanged itself. */
#pragma once

#include <terrain/view.h>

#include "base/buffer.h"

/* Returns the etags as sorted numbers, in a buffer that the caller owns. */
Buffer have_parse(const TerrainView *view);

void have_mark_unchanged(const Buffer *etags, TerrainCommit *commit);
