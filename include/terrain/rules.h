/* Edits in full: with every op, with a game's rules, and with the pieces that come loose. Each
 * struct here holds its plain form from edit.h, and adds the rest. */
#pragma once

#include "chunk.h"
#include "edit.h"

typedef struct TerrainPaste {
    TerrainBytes data; /* a prefab, as from terrain_copy() */
    TerrainVec3 at;    /* where its low corner goes, once it is turned; whole cells */
    int turns;         /* quarter turns about y, counter-clockwise as seen from above */
    bool no_air;       /* its air then replaces no solid */
} TerrainPaste;

/* Fields that the op does not use are ignored. */
typedef struct TerrainFullBrush {
    TerrainBrush brush;
    double depth;       /* for erode and grow: above 0, and two cells at most */
    TerrainPaste paste; /* for paste, in place of a shape */

    /* Each is NULL, or a list of materials' names that ends with NULL. */
    const char *const *only;   /* other solid is left as it is */
    const char *const *except; /* this solid is left as it is */
} TerrainFullBrush;

typedef struct TerrainFullEdit {
    const TerrainFullBrush *brushes;
    size_t brush_count;
    const char *id, *tag; /* as in TerrainEdit */

    const TerrainShape *protect; /* no sample inside these changes */
    size_t protect_count;
    bool force;   /* unbreakable materials may change */
    double loose; /* pieces of up to this many cubic metres come loose; 0 for none */
    bool dry_run; /* gives the result, but changes nothing and takes no revision */
} TerrainFullEdit;

/* A piece's triangles. */
typedef struct TerrainDebris {
    size_t vertex_count, triangle_count;
    const float *positions;   /* three for each vertex, in metres from the piece's centre */
    const float *normals;     /* three for each vertex */
    const uint8_t *materials; /* an id for each vertex */
    const uint32_t *indices;  /* three for each triangle */
} TerrainDebris;

/* Solid that an edit cut off, and that became air. */
typedef struct TerrainPiece {
    TerrainVec3 center;
    TerrainBox box;
    TerrainVolumes removed;    /* these count in the edit's too */
    const TerrainDebris *mesh; /* NULL after a retry, in the log, and past the limit on debris */
} TerrainPiece;

typedef struct TerrainFullEditResult {
    TerrainEditResult edit;
    size_t piece_count;
    const TerrainPiece *pieces;
} TerrainFullEditResult;

/* Results, errors and retries are as for terrain_edit(). */
TERRAIN_API TerrainFullEditResult *
terrain_full_edit(TerrainClient *client, const TerrainFullEdit *edit, TerrainError *error);
TERRAIN_API TerrainRequest terrain_send_full_edit(TerrainClient *client,
                                                  const TerrainFullEdit *edit);

typedef struct TerrainCopyQuery {
    TerrainBox box; /* the samples from `min` up to `max`, without those at `max` */
    TerrainMoment moment;
} TerrainCopyQuery;

typedef struct TerrainCopy {
    uint64_t revision;
    TerrainBytes data;
} TerrainCopy;

/* Copies a box of ground as a prefab, for TERRAIN_PASTE. It needs the read role. */
TERRAIN_API TerrainCopy *terrain_copy(TerrainClient *client, const TerrainCopyQuery *query,
                                      TerrainError *error);
TERRAIN_API TerrainRequest terrain_send_copy(TerrainClient *client, const TerrainCopyQuery *query);
