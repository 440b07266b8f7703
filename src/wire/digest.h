/* The hash that a mesh's etags are made from. Any thread may call it. */
#pragma once

#include "core/mesh.h"

/* Returns the etag of the mesh in `packed`. */
uint64_t mesh_digest(ChunkKey key, unsigned mask, const Mesh *mesh);
