/* A draft is the effect of one edit on a snapshot: the bricks that it writes, at every level. It
 * owns its new bricks and belongs to one thread. No reader sees it until its snapshot is
 * published. */
#pragma once

#include "engine/edit/brush.h"
#include "engine/ground/meshing.h"
#include "engine/ground/snapshot.h"

enum {
    MAX_EDIT_BRICKS = 8192 /* of level 0, summed over the brushes */
};

/* Supplies a draft's bricks, which must outlive the draft. `load` returns NULL on failure. */
typedef struct BrickSource {
    const Brick *(*load)(void *context, BrickVersion version, Error *error);
    void *context;
} BrickSource;

typedef struct DraftBrick {
    ChunkKey place;
    uint64_t old_revision; /* 0 if there was no brick */
    const Brick *before;
    Brick *after;   /* owned; NULL if the edit leaves the brick unchanged */
    Extent changed; /* the changed points, and the first points of changed edges */
    Buffer undo;    /* owned: the data of this place's undo record, or empty for none */

    FineBrick *next; /* the brick as the current brush will leave it */
    Extent stale;    /* the points still to be recomputed from the next finer level */
    struct DraftBrick *link;
} DraftBrick;

/* Counts of solid samples by material, from comparing each before and after the whole edit. */
typedef struct VolumeChange {
    uint64_t removed[MATERIAL_COUNT];
    uint64_t added[MATERIAL_COUNT];
} VolumeChange;

typedef struct Draft {
    Snapshot *snapshot; /* the new revision; held */
    DraftBrick *bricks; /* every brick that was read or written */
    Buffer written;     /* of Extent, for each brush that wrote samples */
    Buffer changes;     /* of BrickChange */
    VolumeChange volume_change;

    /* These are valid only during draft_make(). */
    const Snapshot *base;
    Scratch *scratch;
    BrickSource source;
    Error *error;
    void *by_place; /* a tsearch() tree */
} Draft;

/* Call draft_free() whether or not this fails. */
bool draft_make(Draft *draft, const Snapshot *base, const Brush *brushes, size_t count,
                Scratch *scratch, BrickSource source, Error *error);
void draft_free(Draft *draft);

/* Returns NULL for a place that the draft has neither read nor written. */
DraftBrick *draft_find(const Draft *draft, ChunkKey place);

/* The rest are the steps of draft_make(). Each sets the draft's error when it fails. */

DraftBrick *draft_brick(Draft *draft, ChunkKey place);

/* Fills the scratch's samples from the field, and the overlay with the draft's current bricks. */
bool draft_sample(Draft *draft, int lod, Extent points, Overlay *overlay);

bool draft_apply_brush(Draft *draft, const Brush *brush);
void draft_count_volumes(Draft *draft);

/* Brings a level up to date with the next finer one. */
bool draft_coarsen(Draft *draft, int lod);

/* Whether a brush can write in the level-0 brick at this place. */
bool brush_meets_brick(const Brush *brush, const int32_t place[3]);
