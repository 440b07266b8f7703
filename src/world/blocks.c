#include "world/blocks.h"

#include <stdlib.h>

Workshop *workshop_create(Simd simd)
{
    Workshop *workshop = malloc(sizeof *workshop);
    if (!workshop)
        return NULL;
    *workshop = (Workshop){samples_create(), mesher_create(simd), stitcher_create()};
    if (workshop->samples && workshop->mesher && workshop->stitcher)
        return workshop;
    workshop_destroy(workshop);
    return NULL;
}

void workshop_destroy(Workshop *workshop)
{
    if (!workshop)
        return;
    samples_destroy(workshop->samples);
    mesher_destroy(workshop->mesher);
    stitcher_destroy(workshop->stitcher);
    free(workshop);
}

/* Fills the samples of a grid and its apron, unless it is known to hold no surface. */
static Fill sample(Workshop *workshop, Ground ground, Grid grid, Overlay *overlay)
{
    overlay_init(overlay, grid_grow(grid, APRON));
    for (size_t i = 0; i < ground.brick_count; i++)
        overlay_add(overlay, ground.bricks[i].version.place, ground.bricks[i].brick);
    bool edited = overlay->brick_count > 0;

    Fill fill = edited ? FILL_MIXED : field_classify(ground.field, grid_box(&grid));
    if (fill == FILL_MIXED)
        fill = field_survey(ground.field, overlay->grid, workshop->samples);
    if (fill != FILL_MIXED && !edited)
        return fill;
    field_fill(ground.field, workshop->samples);
    overlay_apply(overlay, workshop->samples);
    return FILL_MIXED;
}

Mesh *block_primary(Workshop *workshop, Ground ground, ChunkKey key)
{
    Overlay overlay;
    Fill fill = sample(workshop, ground, grid_of_chunk(key), &overlay);
    if (fill != FILL_MIXED)
        return mesh_create_empty(fill == FILL_SOLID);
    mesher_find_signs(workshop->mesher, workshop->samples);
    mesher_triangulate(workshop->mesher);
    overlay_place_crossings(&overlay, ground.field, workshop->samples, workshop->mesher);
    return mesher_primary(workshop->mesher);
}

static void stitch_face(Workshop *workshop, Ground ground, ChunkKey key, int face)
{
    Overlay overlay;
    if (sample(workshop, ground, grid_of_face(key, face), &overlay) != FILL_MIXED)
        return;
    stitcher_find_signs(workshop->stitcher, face, workshop->samples);
    stitcher_list_edges(workshop->stitcher, &workshop->mesher->crossings);
    overlay_place_crossings(&overlay, ground.field, workshop->samples, workshop->mesher);
    stitcher_add_face(workshop->stitcher, &workshop->mesher->crossings);
}

Mesh *block_secondary(Workshop *workshop, Ground ground, ChunkKey key, const Mesh *primary,
                      unsigned mask, int width)
{
    stitcher_begin(workshop->stitcher, primary, mask, width);
    for (int face = 0; face < FACE_COUNT; face++) {
        if (mask >> face & 1)
            stitch_face(workshop, ground, key, face);
    }
    return stitcher_finish(workshop->stitcher);
}
