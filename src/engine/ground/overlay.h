/* The bricks that one grid meets, and what they change in its samples and crossings.
 * An overlay borrows its bricks, and belongs to one thread. */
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

/* With no bricks yet. */
void overlay_init(Overlay *overlay, Grid grid);

/* Ignores a brick that the grid does not meet. */
void overlay_add(Overlay *overlay, ChunkKey place, const Brick *brick);

/* Applies the edits to the grid's samples, once the field has filled them. At level 0 that gives
 * their values. At a coarser level it gives only their signs, until the next call. */
void overlay_apply(const Overlay *overlay, Samples *samples);

/* Completes the mesher's crossings, whose edges are listed. */
void overlay_place_crossings(const Overlay *overlay, const Field *field, Samples *samples,
                             Mesher *mesher);

/* The material that edits gave a point of a level-0 grid, or NATURAL. */
uint8_t overlay_material(const Overlay *overlay, const uint8_t at[3]);

/* Whether the edits decide where a crossed edge is crossed: see CoarseBrick. */
bool overlay_decides(const Overlay *overlay, Edge edge);
