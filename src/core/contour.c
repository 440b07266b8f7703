#include "core/contour.h"

#include <string.h>

#include "core/cells.h"

#define WHOLE_ROW ((UINT64_C(1) << CHUNK_POINTS) - 1)

void contour_list_edges(Contour contour)
{
    const SignRows *signs = contour.signs;
    Edge *edges = contour.crossings->edges;
    size_t count = 0;
    for (uint32_t y = 0; y < CHUNK_POINTS; y++) {
        const uint64_t *layer = signs->at[y];
        const uint64_t *above = signs->at[MIN(y + 1, CHUNK_CELLS)];
        for (uint32_t z = 0; z < CHUNK_POINTS; z++) {
            uint64_t row = layer[z];
            uint64_t crossed[3] = {(uint32_t)(row ^ row >> 1), row ^ above[z],
                                   row ^ layer[MIN(z + 1, CHUNK_CELLS)]};
            for (uint64_t any = crossed[0] | crossed[1] | crossed[2]; any; any &= any - 1) {
                uint32_t x = (uint32_t)lowest_bit64(any);
                /* All three edges are written, but only the crossed ones are counted. */
                for (uint32_t axis = 0; axis < 3; axis++) {
                    uint32_t edge = edge_word(x, y, z) | axis << 24;
                    memcpy(&edges[count], &edge, sizeof edge);
                    count += crossed[axis] >> x & 1;
                }
            }
        }
    }
    contour.crossings->count = count;
}

/* Any point is reached from the first by a walk up y, then along z, then along x, and the sign
 * flips at each crossing on the way. */
static void find_signs(const Crossings *crossings, bool first_is_solid, SignRows *signs)
{
    uint64_t y_flips = first_is_solid;
    uint64_t z_flips[CHUNK_POINTS] = {0};
    memset(signs, 0, sizeof *signs);
    for (size_t i = 0; i < crossings->count; i++) {
        Edge edge = crossings->edges[i];
        int x = edge.at[0] - EDGE_ORIGIN;
        int y = edge.at[1] - EDGE_ORIGIN;
        int z = edge.at[2] - EDGE_ORIGIN;
        signs->at[y][z] ^= ~(uint64_t)0 * (edge.axis == 0) << x << 1;
        if (x == 0 && edge.axis == 2)
            z_flips[y] |= UINT64_C(2) << z;
        if (x == 0 && z == 0 && edge.axis == 1)
            y_flips |= UINT64_C(2) << y;
    }
    uint64_t layer_start = 0;
    for (int y = 0; y < CHUNK_POINTS; y++) {
        layer_start ^= y_flips >> y & 1;
        uint64_t row_start = layer_start;
        for (int z = 0; z < CHUNK_POINTS; z++) {
            row_start ^= z_flips[y] >> z & 1;
            signs->at[y][z] = (signs->at[y][z] ^ -row_start) & WHOLE_ROW;
        }
    }
}

void contour_of_mesh(const Mesh *primary, Contour contour)
{
    Crossings *crossings = contour.crossings;
    const size_t count = crossings->count = primary->vertex_count;
    for (size_t i = 0; i < count; i++) {
        const uint16_t *at = &primary->positions[3 * i];
        uint32_t axis = (at[1] % CELL_UNITS != 0) + 2U * (at[2] % CELL_UNITS != 0);
        uint32_t edge =
            edge_word(at[0] / CELL_UNITS, at[1] / CELL_UNITS, at[2] / CELL_UNITS) | axis << 24;
        memcpy(&crossings->edges[i], &edge, sizeof edge);
        crossings->steps[i] = (at[0] | at[1] | at[2]) % CELL_UNITS / (CELL_UNITS / EDGE_STEPS);
    }
    memcpy(crossings->normals, primary->normals, 2 * count);
    memcpy(crossings->materials, primary->materials, count);
    find_signs(crossings, mesh_corner_solid(primary, 0, 0, 0), contour.signs);
}
