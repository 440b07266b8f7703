#include "engine/ground/meshing.h"

#include <stdlib.h>

#include "engine/ground/contour.h"

Scratch *scratch_create(Simd simd, size_t source_bytes)
{
    Scratch *scratch = malloc(sizeof *scratch);
    if (!scratch)
        return NULL;
    *scratch = (Scratch){samples_create(source_bytes), mesher_create(simd), stitcher_create(),
                         lattice_coder_create()};
    if (scratch->samples)
        scratch->samples->simd = simd;
    if (scratch->samples && scratch->mesher && scratch->stitcher && scratch->coder)
        return scratch;
    scratch_destroy(scratch);
    return NULL;
}

void scratch_destroy(Scratch *scratch)
{
    if (!scratch)
        return;
    samples_destroy(scratch->samples);
    mesher_destroy(scratch->mesher);
    stitcher_destroy(scratch->stitcher);
    lattice_coder_destroy(scratch->coder);
    free(scratch);
}

/* Fills the samples of a grid and its apron, unless the grid is known to hold no surface. */
static Fill sample(Scratch *scratch, Ground ground, Grid grid, Overlay *overlay)
{
    overlay_init(overlay, grid_grow(grid, APRON));
    for (size_t i = 0; i < ground.brick_count; i++)
        overlay_add(overlay, ground.bricks[i].version.place, ground.bricks[i].brick);
    bool edited = overlay->brick_count > 0;

    Fill fill = edited ? FILL_MIXED : field_classify(ground.field, grid_box(&grid));
    if (fill == FILL_MIXED)
        fill = field_sample_columns(ground.field, overlay->grid, scratch->samples);
    if (fill != FILL_MIXED && !edited)
        return fill;
    field_fill(ground.field, scratch->samples, edited ? COVER_ALL : COVER_SURFACE);
    overlay_apply(overlay, scratch->samples);
    return FILL_MIXED;
}

Mesh *ground_mesh_samples(Scratch *scratch, const Field *field, const Overlay *overlay)
{
    contour_chunk_signs(scratch->mesher->simd, scratch->samples, &scratch->mesher->signs);
    mesher_triangulate(scratch->mesher);
    overlay_place_crossings(overlay, field, scratch->samples, scratch->mesher);
    return mesher_primary(scratch->mesher);
}

Fill ground_contour(Scratch *scratch, Ground ground, ChunkKey key)
{
    Overlay overlay;
    const Fill fill = sample(scratch, ground, grid_of_chunk(key), &overlay);
    if (fill != FILL_MIXED)
        return fill;
    Mesher *mesher = scratch->mesher;
    contour_chunk_signs(mesher->simd, scratch->samples, &mesher->signs);
    contour_list_edges((Contour){&mesher->signs, &mesher->crossings});
    if (mesher->crossings.count == 0)
        return mesher->signs.at[0][0] & 1 ? FILL_SOLID : FILL_AIR;
    overlay_place_crossings(&overlay, ground.field, scratch->samples, mesher);
    return FILL_MIXED;
}

Mesh *ground_mesh_primary(Scratch *scratch, Ground ground, ChunkKey key)
{
    Overlay overlay;
    Fill fill = sample(scratch, ground, grid_of_chunk(key), &overlay);
    if (fill != FILL_MIXED)
        return mesh_create_empty(fill == FILL_SOLID);
    return ground_mesh_samples(scratch, ground.field, &overlay);
}

static void stitch_face(Scratch *scratch, Ground ground, ChunkKey key, int face, bool is_coded)
{
    Overlay overlay;
    if (sample(scratch, ground, grid_of_face(key, face), &overlay) != FILL_MIXED)
        return;
    FaceSigns signs;
    contour_face_signs(scratch->mesher->simd, scratch->samples, face, &signs);
    stitcher_begin_face(scratch->stitcher, face, &signs, &scratch->mesher->crossings);
    overlay_place_crossings(&overlay, ground.field, scratch->samples, scratch->mesher);
    stitcher_add_face(scratch->stitcher, &scratch->mesher->crossings);
    if (is_coded)
        lattice_add_face(scratch->coder, face, &signs, &scratch->mesher->crossings);
}

static Mesh *stitch_faces(Scratch *scratch, Ground ground, ChunkKey key, unsigned mask,
                          bool is_coded)
{
    for (int face = 0; face < FACE_COUNT; face++) {
        if (mask >> face & 1)
            stitch_face(scratch, ground, key, face, is_coded);
    }
    return stitcher_finish(scratch->stitcher);
}

Mesh *ground_mesh_secondary(Scratch *scratch, Ground ground, ChunkKey key, const Mesh *primary,
                            unsigned mask, int width)
{
    stitcher_begin(scratch->stitcher, primary, mask, width);
    return stitch_faces(scratch, ground, key, mask, false);
}

Mesh *ground_code_secondary(Scratch *scratch, Ground ground, ChunkKey key, const Mesh *primary,
                            unsigned mask, int width)
{
    stitcher_begin(scratch->stitcher, primary, mask, width);
    return stitch_faces(scratch, ground, key, mask, true);
}
