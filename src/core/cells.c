/* Marching cubes on rows of bits. A row of 33 signs is one word, so XOR, AND and OR of four rows
 * find the crossed edges and the cells that have triangles, and nothing else is visited. */
#include "core/cells.h"

#include <assert.h>
#include <string.h>

enum {
    LAYER_SLOT = 4, /* the offset in `vertex_at` between the two layers */
    POINT_SLOT = 2 * LAYER_SLOT,
    COMMON_INDICES = 9, /* few cells have more than three triangles */
};

void cells_prepare_plain(Cells *cells)
{
    RegularCases table;
    regular_cases_derive(&table);
    for (int solid = 0; solid < REGULAR_CASES; solid++) {
        const Case *derived = &table.cases[solid];
        assert(derived->count <= MAX_CELL_INDICES);
        cells->cases[solid].count = derived->count;
        for (int i = 0; i < derived->count; i++) {
            CellEdge edge = table.edges[derived->edges[i]];
            cells->cases[solid].slots[i] =
                (uint16_t)((edge.at[2] * CHUNK_POINTS + edge.at[0]) * POINT_SLOT +
                           edge.at[1] * LAYER_SLOT + edge.axis);
        }
    }
}

/* Gives a vertex to each crossed edge that starts in layer y. */
static void number_layer(Cells *cells, const SignRows *signs, int y, Crossings *crossings)
{
    const uint64_t *layer = signs->at[y];
    const uint64_t *above = signs->at[MIN(y + 1, CHUNK_CELLS)];
    Edge *edges = crossings->edges;
    uint32_t count = (uint32_t)crossings->count;
    for (int z = 0; z < CHUNK_POINTS; z++) {
        uint64_t row = layer[z];
        uint64_t crossed[3] = {(uint32_t)(row ^ row >> 1), row ^ above[z],
                               row ^ layer[MIN(z + 1, CHUNK_CELLS)]};
        for (uint64_t any = crossed[0] | crossed[1] | crossed[2]; any; any &= any - 1) {
            uint32_t x = (uint32_t)lowest_bit64(any);
            uint32_t start = edge_word(x, (uint32_t)y, (uint32_t)z);
            uint32_t *vertices = cells->vertex_at[z][x][y % 2];
            /* All three edges are written but only the crossed ones are counted, which avoids three
             * branches. */
            for (uint32_t axis = 0; axis < 3; axis++) {
                uint32_t edge = start | axis << 24;
                memcpy(&edges[count], &edge, sizeof edge);
                vertices[axis] = count;
                count += crossed[axis] >> x & 1;
            }
        }
    }
    crossings->count = count;
}

static inline uint32_t emit_cell(const CellCase *cell, const uint32_t *restrict vertices,
                                 unsigned swap, uint32_t *restrict out)
{
    for (int i = 0; i < COMMON_INDICES; i++)
        out[i] = vertices[cell->slots[i] ^ swap];
    if (cell->count > COMMON_INDICES) {
        for (int i = COMMON_INDICES; i < MAX_CELL_INDICES; i++)
            out[i] = vertices[cell->slots[i] ^ swap];
    }
    return cell->count;
}

/* Requires layers y and y + 1 to be the last ones numbered. */
static void triangulate_layer(Cells *cells, const SignRows *signs, int y)
{
    const uint64_t *below = signs->at[y];
    const uint64_t *above = signs->at[y + 1];
    CellIndex *index = cells->index;
    uint32_t cell_count = cells->cell_count;
    uint32_t index_count = cells->index_count;
    uint32_t starts_solid = 0;
    unsigned swap = (unsigned)y % 2 * LAYER_SLOT;
    for (int z = 0; z < CHUNK_CELLS; z++) {
        uint64_t rows[4] = {below[z], below[z + 1], above[z], above[z + 1]};
        uint32_t mixed = mixed_cells(&below[z], &above[z]);
        starts_solid |= (uint32_t)(rows[0] & 1) << z;
        index->rows[y][z] = mixed;
        index->rank[y][z] = (uint16_t)cell_count;
        for (; mixed; mixed &= mixed - 1) {
            int x = lowest_bit32(mixed);
            uint32_t solid = (uint32_t)((rows[0] >> x & 3) | (rows[1] >> x & 3) << 2 |
                                        (rows[2] >> x & 3) << 4 | (rows[3] >> x & 3) << 6);
            index->cells[cell_count++] = index_count / 3 << 8 | solid;
            const uint32_t *vertices = (const uint32_t *)cells->vertex_at;
            index_count +=
                emit_cell(&cells->cases[solid], vertices + (z * CHUNK_POINTS + x) * POINT_SLOT,
                          swap, (uint32_t *)cells->indices + index_count);
        }
    }
    index->row_starts_solid[y] = starts_solid;
    cells->cell_count = cell_count;
    cells->index_count = index_count;
}

void cells_triangulate_plain(Cells *cells, const SignRows *signs, Crossings *crossings)
{
    crossings->count = cells->cell_count = cells->index_count = 0;
    cells->is_narrow = false;
    number_layer(cells, signs, 0, crossings);
    for (int y = 0; y < CHUNK_CELLS; y++) {
        number_layer(cells, signs, y + 1, crossings);
        triangulate_layer(cells, signs, y);
    }
}

void write_positions_plain(const Crossings *crossings, uint16_t *positions)
{
    /* The three 16-bit coordinates are computed in one word. */
    const uint64_t origin = (uint64_t)EDGE_ORIGIN * CELL_UNITS * 0x100010001;
    for (size_t i = 0; i < crossings->count; i++) {
        Edge edge = crossings->edges[i];
        uint64_t point = edge.at[0] | (uint64_t)edge.at[1] << 16 | (uint64_t)edge.at[2] << 32;
        uint64_t along = (uint64_t)crossings->steps[i] * (CELL_UNITS / EDGE_STEPS);
        uint64_t position = point * CELL_UNITS - origin + (along << 16 * edge.axis);
        memcpy(&positions[3 * i], &position, 3 * sizeof *positions);
    }
}
