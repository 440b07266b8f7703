/* Turns the core's meshes into the chunks that the library's user sees. */
#pragma once

#include "client/reply.h"
#include "core/mesh.h"

/* Sets `corner` and `unit` from the chunk's key. */
void chunk_place(TerrainChunk *chunk, const TerrainInfo *info);

/* Sets the counts and the arrays, which last as long as the reply. */
void chunk_copy_mesh(Reply *reply, TerrainChunk *chunk, const Mesh *mesh);
