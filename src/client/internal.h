/* Calls for this project's own programs, which libterrain does not export. */
#pragma once

#include <terrain/client.h>

/* Whether the client now asks for the lattice format in place of `packed`. */
bool client_uses_lattice(const TerrainClient *client);

/* For a load test: what comes in the lattice format is not decoded. Chunks then have no arrays, and
 * commits list no chunks. Call it before the first view. */
void client_skip_meshes(TerrainClient *client);
