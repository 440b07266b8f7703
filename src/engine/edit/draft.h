/* A draft is the effect of one edit on a snapshot: the bricks that it writes, at every level. It
 * owns its new bricks and belongs to one thread. No reader sees it until its snapshot is
 * published. */
#pragma once

#include "engine/edit/redistance.h"
#include "engine/edit/rules.h"
#include "engine/edit/undo.h"
#include "engine/ground/meshing.h"
#include "engine/ground/snapshot.h"

enum {
    MAX_EDIT_BRICKS = 8192 /* of level 0, summed over the brushes */
};

/* A level-0 brick in which edits are to be taken back. */
typedef struct ReversalPlace {
    ChunkKey place;
    uint64_t oldest;     /* the first of the chosen edits that has a record here */
    size_t record_count; /* how many of them have */
} ReversalPlace;

/* The part of a revert that goes into one revision. It borrows its arrays. */
typedef struct Reversal {
    const uint64_t *revisions; /* all the chosen edits, in order */
    size_t revision_count;
    const ReversalPlace *places;
    size_t place_count;
} Reversal;

/* What an edit asks for. It borrows all that it points to. */
typedef struct EditRequest {
    const Brush *brushes;
    size_t brush_count;
    const Reversal *reversal; /* in place of brushes; the store must have every earlier revision */
    Rules rules;
    bool is_dry_run; /* the draft has only its volumes and pieces */
} EditRequest;

/* Supplies a draft's bricks, which must outlive the draft. `load` returns NULL on failure. */
typedef struct BrickSource {
    const Brick *(*load)(void *context, BrickVersion version, Error *error);
    void *context;
    Store *store; /* for undo records */
} BrickSource;

/* What one thread needs to make drafts. The caller sets the first three, and the rest starts as
 * zeros. */
typedef struct DraftTools {
    Scratch *scratch;
    const Materials *materials;
    BrickSource source;
    BrickCodec codec;

    UndoRecord record;
    Distances distances;
    uint8_t sample_materials[GRID_MAX_POINTS], keep[GRID_MAX_POINTS]; /* indexed as samples are */
} DraftTools;

typedef struct DraftBrick {
    ChunkKey place;
    uint64_t old_revision; /* 0 if there was no brick */
    const Brick *before;
    Brick *after;   /* owned; NULL if the edit leaves the brick unchanged */
    Extent changed; /* the changed points, and the first points of changed edges */
    bool is_freed;  /* `after` is wholly unedited, so the place will have no brick */
    Buffer undo;    /* owned: the data of this place's undo record, or empty for none */
    Buffer stored;  /* owned: `after` as the store takes it, if the compressor has made that */

    FineBrick *next;          /* the brick as the current brush will leave it */
    struct BrickMarks *marks; /* during the search for loose pieces */
    Extent stale;             /* the points still to be recomputed from the next finer level */
    struct DraftBrick *link;
} DraftBrick;

/* Counts of solid samples by material, from comparing each before and after the whole edit. */
typedef struct VolumeChange {
    uint64_t removed[MATERIAL_COUNT];
    uint64_t added[MATERIAL_COUNT];
} VolumeChange;

static inline void volume_change_add(VolumeChange *sum, const VolumeChange *change)
{
    for (int id = 0; id < MATERIAL_COUNT; id++) {
        sum->removed[id] += change->removed[id];
        sum->added[id] += change->added[id];
    }
}

typedef struct Draft {
    Snapshot *snapshot; /* the new revision; held */
    DraftBrick *bricks; /* every brick that was read or written */
    Buffer written;     /* of Extent, which together hold every sample that it wrote */
    Buffer changes;     /* of BrickChange */
    VolumeChange volume_change;

    /* The loose pieces, in MessagePack: without their meshes, and with them. */
    size_t piece_count;
    Buffer pieces, debris;

    /* These are valid only during draft_make(). */
    const Snapshot *base;
    const Rules *rules;
    DraftTools *tools;
    Error *error;
    void *by_place; /* a tsearch() tree */
} Draft;

/* Call draft_free() whether or not this fails. */
bool draft_make(Draft *draft, const Snapshot *base, const EditRequest *request, DraftTools *tools,
                Error *error);
void draft_free(Draft *draft);

/* Returns NULL for a place that the draft has neither read nor written. */
DraftBrick *draft_find(const Draft *draft, ChunkKey place);

/* Appends a map of cubic metres by material, given counts of samples. */
void pack_material_volumes(Buffer *out, const uint64_t samples[MATERIAL_COUNT],
                           const Materials *materials, double cell_size);

/* The rest serve the steps of draft_make(). Each sets the draft's error when it fails. */

DraftBrick *draft_brick(Draft *draft, ChunkKey place);

/* Returns the level-0 brick that holds a point. */
DraftBrick *draft_brick_at(Draft *draft, const int32_t at[3]);

/* Returns the brick as the draft has it so far, or NULL if it is unedited. */
static inline const Brick *draft_current(const DraftBrick *brick)
{
    return brick->after ? brick->after : brick->before;
}

/* Changes one sample of a level-0 brick at once. */
bool draft_write(Draft *draft, DraftBrick *brick, const int32_t at[3], Sample sample);

/* Adds an extent to `written`, or joins it to the last one if that is near. */
void draft_note_written(Draft *draft, Extent extent);

/* Fills the scratch's samples from the field, and the overlay with the draft's current bricks. */
bool draft_sample(Draft *draft, int lod, Extent points, Overlay *overlay);

/* Returns the Keep of each of these points, once the overlay is applied to the samples. If any
 * materials are spared, it sets the tools' `sample_materials` too: see overlay_materials(). */
const uint8_t *draft_mark_kept(Draft *draft, const Overlay *overlay, const MaterialSet *spared,
                               Extent points);

/* The steps, in order. */

bool draft_apply_brush(Draft *draft, const Brush *brush);

/* It makes its own undo records. */
bool draft_revert(Draft *draft, const Reversal *reversal);

bool draft_remove_pieces(Draft *draft);

/* Counts the volumes, and drops the level-0 bricks that have not changed in the end. */
bool draft_compare(Draft *draft, bool makes_records);

/* Brings a level up to date with the next finer one. */
bool draft_coarsen(Draft *draft, int lod);
