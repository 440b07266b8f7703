#include "core/kernels.h"

#include <string.h>

#include "core/mesh.h"

void find_signs_plain(const Samples *samples, SignRows *signs)
{
    for (int y = 0; y < CHUNK_POINTS; y++) {
        for (int z = 0; z < CHUNK_POINTS; z++) {
            const float *row = samples->value + samples_index(samples, APRON, y + APRON, z + APRON);
            uint64_t bits = 0;
            for (int x = 0; x < CHUNK_POINTS; x++)
                bits |= (uint64_t)(row[x] < 0) << x;
            signs->at[y][z] = bits;
        }
    }
}

void place_crossings_plain(const Samples *samples, Crossings *crossings)
{
    for (size_t i = 0; i < crossings->count; i++) {
        Edge edge = crossings->edges[i];
        const float *a =
            samples->value + samples_index(samples, edge.at[0], edge.at[1], edge.at[2]);
        const float *b = a + samples->stride[edge.axis];
        float rise = *b - *a;
        float t = *a / (*a - *b);

        float gradient[3];
        for (int axis = 0; axis < 3; axis++) {
            int32_t step = samples->stride[axis];
            float at_a = a[step] - a[-step];
            gradient[axis] = at_a + (b[step] - b[-step] - at_a) * t;
        }
        /* In a thin wall, the wider differences can point the wrong way, or nowhere. */
        if (gradient[edge.axis] == 0 || (gradient[edge.axis] < 0) != (rise < 0))
            gradient[edge.axis] = rise + rise;

        long step = lrintf(t * EDGE_STEPS);
        crossings->fractions[i] = t;
        crossings->steps[i] = (uint16_t)CLAMP(step, 1, EDGE_STEPS - 1);
        normal_encode(gradient[0], gradient[1], gradient[2], &crossings->normals[2 * i]);
    }
}

void write_positions_plain(const Crossings *crossings, uint16_t *positions)
{
    /* Three 16-bit lanes of one word. */
    const uint64_t apron = (uint64_t)APRON * CELL_UNITS * 0x100010001;
    for (size_t i = 0; i < crossings->count; i++) {
        Edge edge = crossings->edges[i];
        uint64_t point = edge.at[0] | (uint64_t)edge.at[1] << 16 | (uint64_t)edge.at[2] << 32;
        uint64_t along = (uint64_t)crossings->steps[i] * (CELL_UNITS / EDGE_STEPS);
        uint64_t position = point * CELL_UNITS - apron + (along << 16 * edge.axis);
        memcpy(&positions[3 * i], &position, 3 * sizeof *positions);
    }
}
