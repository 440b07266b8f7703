/* Changing the world, and hearing of changes. Editing needs the edit token. rules.h has edits with
 * rules, and revert.h takes edits back. */
#pragma once

#include "shape.h"

/* What happens inside the shape. */
typedef enum TerrainBrushOp {
    TERRAIN_ADD,      /* air becomes the material; what was solid keeps its own */
    TERRAIN_SUBTRACT, /* solid becomes air */
    TERRAIN_PAINT,    /* solid becomes the material */
    TERRAIN_SMOOTH,   /* the ground is blurred */
    TERRAIN_FLATTEN,  /* solid above the height goes, and air below it becomes the material */

    TERRAIN_ERODE,   /* the surface moves in; it needs a TerrainFullBrush */
    TERRAIN_GROW,    /* the surface moves out, by default in its own material; likewise */
    TERRAIN_RESTORE, /* the ground is as if never edited */
    TERRAIN_PASTE,   /* a prefab is put in place; it needs a TerrainFullBrush */
} TerrainBrushOp;

/* "add" and so on. */
TERRAIN_API const char *terrain_op_name(TerrainBrushOp op);

typedef struct TerrainBrush {
    TerrainBrushOp op;
    TerrainShape shape;
    bool has_strength; /* for smooth; without it, 1 */
    double strength;
    bool has_height; /* for flatten; without it, the shape's middle */
    double height;
} TerrainBrush;

/* The brushes apply in order, as one revision or not at all. */
typedef struct TerrainEdit {
    const TerrainBrush *brushes;
    size_t brush_count;
    const char *id;  /* an id applies once, so the edit is safe to resend; default: a random one */
    const char *tag; /* optional; kept in the log: say, the player */
} TerrainEdit;

typedef struct TerrainVolume {
    const char *material;
    double cubic_metres;
} TerrainVolume;

typedef struct TerrainVolumes {
    size_t count;
    const TerrainVolume *items;
} TerrainVolumes;

typedef struct TerrainEditResult {
    uint64_t revision;
    TerrainVolumes removed, added;
} TerrainEditResult;

/* A result means that the edit is on disk. An error means that it was not applied, except for
 * TERRAIN_IN_DOUBT, TERRAIN_TIMED_OUT and TERRAIN_DISCONNECTED. Those come only after the client
 * has retried it until its timeout. To go on trying, give it an id of your own, and resend it. */
TERRAIN_API TerrainEditResult *terrain_edit(TerrainClient *client, const TerrainEdit *edit,
                                            TerrainError *error);
TERRAIN_API TerrainRequest terrain_send_edit(TerrainClient *client, const TerrainEdit *edit);

typedef struct TerrainWatch {
    TerrainBox box;
    uint32_t id;    /* a watch with the same one is replaced */
    bool has_since; /* without it, the watch starts now */
    uint64_t since;
} TerrainWatch;

/* A chunk may have changed if it lies within two of its own cells of the box. */
typedef struct TerrainChange {
    uint32_t id; /* of the watch */
    uint64_t revision;
    TerrainBox box;
} TerrainChange;

/* Then each edit that touches the box gives a TERRAIN_EVENT_CHANGED from terrain_poll(). A slow
 * reader gets several merged into one. The send forms end in TERRAIN_EVENT_DONE. */
TERRAIN_API bool terrain_watch(TerrainClient *client, const TerrainWatch *watch,
                               TerrainError *error);
TERRAIN_API TerrainRequest terrain_send_watch(TerrainClient *client, const TerrainWatch *watch);
TERRAIN_API bool terrain_unwatch(TerrainClient *client, uint32_t id, TerrainError *error);
TERRAIN_API TerrainRequest terrain_send_unwatch(TerrainClient *client, uint32_t id);
