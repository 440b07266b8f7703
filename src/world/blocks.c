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

Mesh *block_primary(Workshop *workshop, const Field *field, ChunkKey key)
{
    Fill fill = field_classify(field, key_box(key));
    if (fill == FILL_MIXED)
        fill = field_survey(field, grid_grow(grid_of_chunk(key), APRON), workshop->samples);
    if (fill != FILL_MIXED)
        return mesh_create_empty(fill == FILL_SOLID);

    field_fill(field, workshop->samples);
    mesher_find_signs(workshop->mesher, workshop->samples);
    mesher_triangulate(workshop->mesher);
    mesher_place_crossings(workshop->mesher, field, workshop->samples);
    return mesher_primary(workshop->mesher);
}

static void stitch_face(Workshop *workshop, const Field *field, ChunkKey key, int face)
{
    Grid grid = grid_of_face(key, face);
    if (field_classify(field, grid_box(&grid)) != FILL_MIXED ||
        field_survey(field, grid_grow(grid, APRON), workshop->samples) != FILL_MIXED)
        return;
    field_fill(field, workshop->samples);
    stitcher_find_signs(workshop->stitcher, face, workshop->samples);
    stitcher_list_edges(workshop->stitcher, &workshop->mesher->crossings);
    mesher_place_crossings(workshop->mesher, field, workshop->samples);
    stitcher_add_face(workshop->stitcher, &workshop->mesher->crossings);
}

Mesh *block_secondary(Workshop *workshop, const Field *field, ChunkKey key, const Mesh *primary,
                      unsigned mask, int width)
{
    stitcher_begin(workshop->stitcher, primary, mask, width);
    for (int face = 0; face < FACE_COUNT; face++) {
        if (mask >> face & 1)
            stitch_face(workshop, field, key, face);
    }
    return stitcher_finish(workshop->stitcher);
}
