#include "core/mesher.h"

#include <stdlib.h>
#include <string.h>

Mesher *mesher_create(Simd simd)
{
    Mesher *mesher = calloc(1, sizeof *mesher);
    if (!mesher)
        return NULL;
    mesher->cells.index = malloc(sizeof(CellIndex) + (MAX_CELLS + 1) * sizeof(uint32_t));
    mesher->cells.indices = malloc(sizeof(uint32_t) * (MAX_CELLS * MAX_CELL_INDICES + 1));
    if (!crossings_init(&mesher->crossings) || !mesher->cells.index || !mesher->cells.indices) {
        mesher_destroy(mesher);
        return NULL;
    }
    mesher->simd = simd;
    SIMD_PICK(simd, cells_prepare)(&mesher->cells);
    return mesher;
}

void mesher_destroy(Mesher *mesher)
{
    if (!mesher)
        return;
    crossings_free(&mesher->crossings);
    free(mesher->cells.index);
    free(mesher->cells.indices);
    free(mesher);
}

static void find_layers(CellIndex *index, uint32_t cell_count)
{
    index->surface_layers = index->solid_layers = 0;
    for (int y = 0; y < CHUNK_CELLS; y++) {
        uint32_t end = y + 1 < CHUNK_CELLS ? index->rank[y + 1][0] : cell_count;
        index->surface_layers |= (uint32_t)(end > index->rank[y][0]) << y;
        index->solid_layers |= (index->row_starts_solid[y] & 1) << y;
    }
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
    Cells *cells = &mesher->cells;
    SIMD_PICK(mesher->simd, cells_triangulate)(cells, &mesher->signs, &mesher->crossings);
    cells->index->cells[cells->cell_count] = cells->index_count / 3 << 8;
    find_layers(cells->index, cells->cell_count);
    find_clusters(cells->index);
}

Mesh *mesher_primary(const Mesher *mesher)
{
    const Crossings *crossings = &mesher->crossings;
    if (mesher->cells.cell_count == 0)
        return mesh_create_empty(mesher->signs.at[0][0] & 1);
    Mesh *mesh = mesh_create((uint32_t)crossings->count, mesher->cells.index_count / 3,
                             mesher->cells.cell_count);
    if (!mesh)
        return NULL;
    SIMD_PICK(mesher->simd, write_positions)(crossings, mesh->positions);
    memcpy(mesh->normals, crossings->normals, crossings->count * 2);
    memcpy(mesh->materials, crossings->materials, crossings->count);
    if (mesher->cells.is_narrow)
        memcpy(mesh->indices, mesher->cells.indices, mesh_index_bytes(mesh));
    else
        mesh_set_indices(mesh, 0, mesher->cells.indices, mesher->cells.index_count);
    memcpy(mesh->index, mesher->cells.index,
           sizeof(CellIndex) + (mesher->cells.cell_count + 1) * sizeof(uint32_t));
    return mesh;
}
