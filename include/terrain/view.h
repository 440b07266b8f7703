/* Views: say where the player stands, and draw what you are sent. */
#pragma once

#include "chunk.h"

typedef struct TerrainView {
    TerrainVec3 position;
    double radius; /* 0 removes every chunk and ends the view */
    double near;   /* level 0 reaches this far, and each further level twice as far; default 64 */
    uint32_t id;   /* a view with the same one is replaced: that is how a player moves */
    TerrainFormat format;
    double max_rate; /* bytes a second; default: no limit */

    /* The etags of chunks that you kept. Until the view settles, those come as `unchanged`. */
    const char *const *have;
    size_t have_count;
} TerrainView;

/* Drop the `removed` chunks, then put in the `added` ones, each in place of any with its key. After
 * that your chunks do not overlap, and have no open edge within the radius of `position`. */
typedef struct TerrainCommit {
    uint32_t id;
    TerrainVec3 position;
    uint64_t revision;
    double fine_radius; /* all ground this near is at level 0 */
    bool settled;       /* nothing more is coming for that position and revision */

    size_t removed_count;
    const TerrainChunkKey *removed; /* may name a chunk that you never saw */
    size_t added_count;
    const TerrainChunk *added;

    /* If this is set, only `id` is too: the view rests until you send it again. After
     * TERRAIN_UNAVAILABLE it also goes on once the daemon can, and after TERRAIN_UNAUTHORIZED once
     * a newer token allows it. */
    const TerrainError *error;
} TerrainCommit;

/* Then terrain_poll() gives a TERRAIN_EVENT_COMMIT for each whole commit; the library gathers the
 * updates that make it up. The send form ends in TERRAIN_EVENT_DONE. */
TERRAIN_API bool terrain_view(TerrainClient *client, const TerrainView *view, TerrainError *error);
TERRAIN_API TerrainRequest terrain_send_view(TerrainClient *client, const TerrainView *view);

/* In the lattice format, a view stores this many chunks that it no longer shows, so that they need
 * not be sent again when the player comes back. Default 1,024; more than 8,192 counts as that. It
 * holds from each view's next request. */
TERRAIN_API void terrain_set_kept_chunks(TerrainClient *client, uint32_t count);
