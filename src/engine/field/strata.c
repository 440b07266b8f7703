#include "engine/field/strata.h"

#include "base/material.h"

#define TOP_METRES 1.0
#define SOIL_METRES 4.0

void strata_fill(const Source *source, Samples *samples, Coverage coverage)
{
    (void)source, (void)coverage;
    const Grid *grid = &samples->grid;
    const Columns *columns = columns_of(samples);
    const int count = grid->size[0] * grid->size[2];
    for (int y = 0; y < grid->size[1]; y++) {
        float level = (float)(grid_coordinate(grid, 1, y) - columns->base);
        float *restrict layer = samples->ground + samples_index(samples, 0, y, 0);
        for (int i = 0; i < count; i++)
            layer[i] = level - columns->height[i];
    }
}

void strata_materials(const Source *source, const Samples *samples, EdgePoints points,
                      uint8_t *restrict materials)
{
    const float top = (float)(-TOP_METRES / source->cell_size);
    const float soil = (float)(-SOIL_METRES / source->cell_size);
    const Cover *covers = columns_of(samples)->cover;
    const int32_t column_step[3] = {1, 0, samples->stride[2]};
    size_t done = 0;
#ifdef HAVE_AVX2
    if (samples->simd == SIMD_AVX2)
        done = strata_materials_avx2((StrataDepths){top, soil}, samples, points, materials);
#endif
    for (size_t i = done; i < points.count; i++) {
        Edge edge = points.edges[i];
        float ground = samples_along_edge(samples, samples->ground, edge, points.fractions[i]);
        int32_t nearer_end = (points.fractions[i] > 0.5F) * column_step[edge.axis];
        Cover cover = covers[edge.at[0] + edge.at[2] * column_step[2] + nearer_end];
        /* A shift picks the material, since a branch here would be hard to predict. */
        uint32_t strata = cover.top | (uint32_t)cover.soil << 8 | MATERIAL_ROCK << 16;
        materials[i] = (uint8_t)(strata >> 8 * ((ground < top) + (ground < soil)));
    }
}

uint8_t strata_material(const Source *source, double ground, Cover cover)
{
    const double depth = -ground * source->cell_size;
    return depth <= TOP_METRES ? cover.top : depth <= SOIL_METRES ? cover.soil : MATERIAL_ROCK;
}
