/* Regular cells. A row of 33 signs is one word, so the crossed edges and the cells that have
 * triangles come from XOR, AND and OR of four rows, and nothing else is visited. */
#include "mesh/mesher.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

enum {
    LAYER_SLOT = 4, /* the offset in `vertex_at` between the two layers */
    POINT_SLOT = 2 * LAYER_SLOT,
    COMMON_INDICES = 9, /* few cells have more than three triangles */
};

static void prepare_cases(Mesher *mesher)
{
    const CaseTables *tables = case_tables();
    for (int solid = 0; solid < REGULAR_CASES; solid++) {
        const Case *derived = &tables->regular[solid];
        assert(derived->count <= MAX_CELL_INDICES);
        mesher->cases[solid].count = derived->count;
        for (int i = 0; i < derived->count; i++) {
            CellEdge edge = tables->regular_edges[derived->edges[i]];
            mesher->cases[solid].slots[i] =
                (uint16_t)((edge.at[2] * CHUNK_POINTS + edge.at[0]) * POINT_SLOT +
                           edge.at[1] * LAYER_SLOT + edge.axis);
        }
    }
}

Mesher *mesher_create(Simd simd)
{
    Mesher *mesher = calloc(1, sizeof *mesher);
    if (!mesher)
        return NULL;
    size_t vertices = MAX_VERTICES + VERTEX_BATCH;
    Crossings *crossings = &mesher->crossings;
    crossings->edges = malloc(vertices * sizeof *crossings->edges);
    crossings->fractions = malloc(vertices * sizeof *crossings->fractions);
    crossings->steps = malloc(vertices * sizeof *crossings->steps);
    crossings->normals = malloc(vertices * 2);
    crossings->materials = malloc(vertices);
    mesher->cells = malloc(sizeof(CellIndex) + (MAX_CELLS + 1) * sizeof(uint32_t));
    mesher->indices = malloc(sizeof(uint32_t) * MAX_CELLS * MAX_CELL_INDICES);
    if (!crossings->edges || !crossings->fractions || !crossings->steps || !crossings->normals ||
        !crossings->materials || !mesher->cells || !mesher->indices) {
        mesher_destroy(mesher);
        return NULL;
    }
    mesher->simd = simd;
    prepare_cases(mesher);
    return mesher;
}

void mesher_destroy(Mesher *mesher)
{
    if (!mesher)
        return;
    free(mesher->crossings.edges);
    free(mesher->crossings.fractions);
    free(mesher->crossings.steps);
    free(mesher->crossings.normals);
    free(mesher->crossings.materials);
    free(mesher->cells);
    free(mesher->indices);
    free(mesher);
}

void mesher_find_signs(Mesher *mesher, const Samples *samples)
{
    SIMD_PICK(mesher->simd, find_signs)(samples, &mesher->signs);
}

/* Gives a vertex to each crossed edge that starts in layer y. */
static void number_layer(Mesher *mesher, int y)
{
    const uint64_t *layer = mesher->signs.at[y];
    const uint64_t *above = mesher->signs.at[MIN(y + 1, CHUNK_CELLS)];
    Edge *edges = mesher->crossings.edges;
    uint32_t count = (uint32_t)mesher->crossings.count;
    for (int z = 0; z < CHUNK_POINTS; z++) {
        uint64_t row = layer[z];
        uint64_t crossed[3] = {(uint32_t)(row ^ row >> 1), row ^ above[z],
                               row ^ layer[MIN(z + 1, CHUNK_CELLS)]};
        for (uint64_t any = crossed[0] | crossed[1] | crossed[2]; any; any &= any - 1) {
            uint32_t x = (uint32_t)__builtin_ctzll(any);
            uint32_t start = (x + APRON) | (uint32_t)(y + APRON) << 8 | (uint32_t)(z + APRON) << 16;
            uint32_t *vertices = mesher->vertex_at[z][x][y % 2];
            /* All three are written and the crossed ones kept, which spares a branch each. */
            for (uint32_t axis = 0; axis < 3; axis++) {
                uint32_t edge = start | axis << 24;
                memcpy(&edges[count], &edge, sizeof edge);
                vertices[axis] = count;
                count += crossed[axis] >> x & 1;
            }
        }
    }
    mesher->crossings.count = count;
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

/* One bit for each four of a row's cells. */
static inline uint64_t row_clusters(uint32_t row)
{
    row = (row | row >> 1 | row >> 2 | row >> 3) & 0x11111111;
    row = (row | row >> 3) & 0x03030303;
    return (row * 0x01041040) >> 24;
}

/* Requires layers y and y + 1 to be the last ones numbered. */
static void triangulate_layer(Mesher *mesher, int y)
{
    const uint64_t *below = mesher->signs.at[y];
    const uint64_t *above = mesher->signs.at[y + 1];
    CellIndex *index = mesher->cells;
    uint32_t cell_count = mesher->cell_count;
    uint32_t index_count = mesher->index_count;
    uint32_t starts_solid = 0;
    unsigned swap = (unsigned)y % 2 * LAYER_SLOT;
    for (int z = 0; z < CHUNK_CELLS; z++) {
        uint64_t rows[4] = {below[z], below[z + 1], above[z], above[z + 1]};
        uint64_t any = rows[0] | rows[1] | rows[2] | rows[3];
        uint64_t all = rows[0] & rows[1] & rows[2] & rows[3];
        uint32_t mixed = (uint32_t)((any | any >> 1) & ~(all & all >> 1));
        starts_solid |= (uint32_t)(rows[0] & 1) << z;
        index->rows[y][z] = mixed;
        index->rank[y][z] = (uint16_t)cell_count;
        for (; mixed; mixed &= mixed - 1) {
            int x = __builtin_ctz(mixed);
            uint32_t solid = (uint32_t)((rows[0] >> x & 3) | (rows[1] >> x & 3) << 2 |
                                        (rows[2] >> x & 3) << 4 | (rows[3] >> x & 3) << 6);
            index->cells[cell_count++] = index_count / 3 << 8 | solid;
            const uint32_t *vertices = (const uint32_t *)mesher->vertex_at;
            index_count +=
                emit_cell(&mesher->cases[solid], vertices + (z * CHUNK_POINTS + x) * POINT_SLOT,
                          swap, mesher->indices + index_count);
        }
    }
    index->row_starts_solid[y] = starts_solid;
    mesher->cell_count = cell_count;
    mesher->index_count = index_count;
}

static void find_clusters(CellIndex *index)
{
    enum {
        SIDE = 1 << CLUSTER_SHIFT
    };
    for (int y = 0; y < CHUNK_CLUSTERS; y++) {
        index->clusters[y] = 0;
        for (int z = 0; z < CHUNK_CLUSTERS; z++) {
            uint32_t cells = 0;
            for (int row = 0; row < SIDE * SIDE; row++)
                cells |= index->rows[y * SIDE + row / SIDE][z * SIDE + row % SIDE];
            index->clusters[y] |= row_clusters(cells) << z * CHUNK_CLUSTERS;
        }
    }
}

void mesher_triangulate(Mesher *mesher)
{
    mesher->crossings.count = mesher->cell_count = mesher->index_count = 0;
    number_layer(mesher, 0);
    for (int y = 0; y < CHUNK_CELLS; y++) {
        number_layer(mesher, y + 1);
        triangulate_layer(mesher, y);
    }
    mesher->cells->cells[mesher->cell_count] = mesher->index_count / 3 << 8;
    find_clusters(mesher->cells);
}

void mesher_place_crossings(Mesher *mesher, const Field *field, const Samples *samples)
{
    Crossings *crossings = &mesher->crossings;
    SIMD_PICK(mesher->simd, place_crossings)(samples, crossings);
    field_materials(field, samples, crossings->edges, crossings->fractions, crossings->count,
                    crossings->materials);
}

static void write_positions(const Crossings *crossings, uint16_t *restrict positions)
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

Mesh *mesher_primary(const Mesher *mesher)
{
    const Crossings *crossings = &mesher->crossings;
    if (mesher->cell_count == 0)
        return mesh_create_empty(mesher->signs.at[0][0] & 1);
    Mesh *mesh =
        mesh_create((uint32_t)crossings->count, mesher->index_count / 3, mesher->cell_count);
    if (!mesh)
        return NULL;
    write_positions(crossings, mesh->positions);
    memcpy(mesh->normals, crossings->normals, crossings->count * 2);
    memcpy(mesh->materials, crossings->materials, crossings->count);
    mesh_set_indices(mesh, 0, mesher->indices, mesher->index_count);
    memcpy(mesh->index, mesher->cells,
           sizeof(CellIndex) + (mesher->cell_count + 1) * sizeof(uint32_t));
    return mesh;
}
