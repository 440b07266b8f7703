#include "wire/digest.h"

/* The hash is compiled in, so that a program which uses libterrain need not link another library.
 */
#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t mesh_digest(ChunkKey key, unsigned mask, const Mesh *mesh)
{
    const int32_t head[] = {key.lod,   key.at[0],     key.at[1],
                            key.at[2], (int32_t)mask, (int32_t)mesh->vertex_count};
    return XXH3_64bits_withSeed(mesh->indices, mesh_array_bytes(mesh),
                                XXH3_64bits(head, sizeof head));
}
