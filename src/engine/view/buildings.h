/* A building is a connected piece of solid that edits have put where the field has air. Digging
 * makes none. This file finds the buildings in a chunk, and says at which levels each would lose
 * its shape. Buildings are plain values, and lengths are in level-0 cells. */
#pragma once

#include "engine/ground/meshing.h"

enum {
    THIN_LEVELS = CHUNK_SHIFT /* thin parts are measured for levels 1 to this */
};

/* A run is a row of solid samples along an axis, with air at both ends. A level misses a run if
 * none of that level's lattice planes cuts it, and then shows a hole there. */
typedef struct MissedRuns {
    Extent bounds;
    int64_t count; /* the area of the holes */
} MissedRuns;

typedef struct Building {
    Extent bounds; /* of its samples */
    int64_t runs;
    MissedRuns missed[THIN_LEVELS]; /* by level, from 1 */
} Building;

/* Appends the parts of buildings that lie in a level-0 chunk. */
void buildings_find(Scratch *scratch, Ground ground, ChunkKey key, Buffer *buildings);

/* Joins the buildings whose bounds touch. */
void buildings_join(Buffer *buildings);

/* Returns the length of its longest side. */
int32_t building_width(const Building *building);

/* Returns the finest level whose cells are too large to show even its outline. */
int building_outline_lod(const Building *building);

/* Returns the part of a building that this level is too coarse for, which may be empty. */
Extent building_lost_at(const Building *building, int lod);
