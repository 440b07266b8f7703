/* An overlay gathers the bricks that one grid meets, and applies their edits to the grid's samples
 * and crossings. It borrows its bricks, and belongs to one thread. */
#pragma once

#include "core/mesher.h"
#include "engine/field/field.h"
#include "engine/ground/brick.h"

enum {
    OVERLAY_SIDE = GRID_MAX_SIDE / BRICK_SIDE + 2
};

typedef struct Overlay {
    Grid grid;
    Extent places;
    int brick_count;
    const Brick *bricks[OVERLAY_SIDE][OVERLAY_SIDE][OVERLAY_SIDE]; /* NULL where unedited */
} Overlay;

/* Starts an overlay with no bricks. */
void overlay_init(Overlay *overlay, Grid grid);

/* Adds a brick, unless it is NULL or the grid does not meet it. */
void overlay_add(Overlay *overlay, ChunkKey place, const Brick *brick);

/* Applies the edits to the grid's samples, once the field has filled them. At level 0 the samples
 * get their edited values. At a coarser level only their signs are right, and
 * overlay_place_crossings() puts the field's values back. */
void overlay_apply(const Overlay *overlay, Samples *samples);

/* Sets the step, normal and material of each edge that is listed in the mesher's crossings. */
void overlay_place_crossings(const Overlay *overlay, const Field *field, Samples *samples,
                             Mesher *mesher);

/* Returns the material that edits gave a point of a level-0 grid, or NATURAL. */
uint8_t overlay_material(const Overlay *overlay, const uint8_t at[3]);

/* Sets the material of each solid sample among these points of a level-0 grid, after
 * overlay_apply(). `materials` is indexed as the samples are, and `list` is scratch memory. The
 * grid must reach one point farther along x and z. */
void overlay_materials(const Overlay *overlay, const Field *field, Samples *samples, Extent points,
                       Crossings *list, uint8_t *materials);

/* Whether a crossed edge takes its crossing from edits instead of the field. See CoarseBrick. */
bool overlay_decides(const Overlay *overlay, Edge edge);
