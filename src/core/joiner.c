#include "core/joiner.h"

#include <stdlib.h>
#include <string.h>

#define WHOLE_ROW (((uint64_t)1 << CHUNK_POINTS) - 1)

static void copy_attributes(Crossings *to, size_t at, const Crossings *from, size_t first,
                            size_t count)
{
    memcpy(to->steps + at, from->steps + first, count * sizeof *to->steps);
    memcpy(to->normals + 2 * at, from->normals + 2 * first, 2 * count);
    memcpy(to->materials + at, from->materials + first, count);
}

StoredContour *contour_store(Contour contour)
{
    const size_t count = contour.crossings->count;
    StoredContour *stored = malloc(sizeof *stored + count * (sizeof(Edge) + sizeof(uint16_t) + 3));
    if (!stored)
        return NULL;
    stored->signs = *contour.signs;
    Crossings *crossings = &stored->crossings;
    crossings->count = count;
    crossings->edges = memcpy(stored + 1, contour.crossings->edges, count * sizeof(Edge));
    crossings->steps = (void *)(crossings->edges + count);
    crossings->normals = (void *)(crossings->steps + count);
    crossings->materials = (void *)(crossings->normals + 2 * count);
    copy_attributes(crossings, 0, contour.crossings, 0, count);
    return stored;
}

void contour_load(const StoredContour *stored, Contour contour)
{
    const size_t count = contour.crossings->count = stored->crossings.count;
    *contour.signs = stored->signs;
    memcpy(contour.crossings->edges, stored->crossings.edges, count * sizeof(Edge));
    copy_attributes(contour.crossings, 0, &stored->crossings, 0, count);
}

ChunkKey finer_neighbour_key(ChunkKey key, int face, int quarter)
{
    const int octant = (1 - face % 2) << face / 2 | (quarter & 1) << face_u_axis(face) |
                       (quarter >> 1) << face_v_axis(face);
    return key_child(key_neighbour(key, face), octant);
}

static unsigned quarters_of(const FinerNeighbours *finer, int face)
{
    unsigned quarters = 0;
    for (int quarter = 0; quarter < FACE_QUARTERS; quarter++)
        quarters |= (unsigned)(finer->at[face][quarter] != NULL) << quarter;
    return quarters;
}

unsigned finer_neighbours_mask(const FinerNeighbours *finer)
{
    unsigned mask = 0;
    for (int face = 0; face < FACE_COUNT; face++)
        mask |= (unsigned)(quarters_of(finer, face) != 0) << face;
    return mask;
}

Joiner *joiner_create(Simd simd)
{
    Joiner *joiner = calloc(1, sizeof *joiner);
    if (!joiner)
        return NULL;
    for (int row = 0; row < CHUNK_POINTS * CHUNK_POINTS; row++)
        joiner->uniform[1].signs.at[row / CHUNK_POINTS][row % CHUNK_POINTS] = WHOLE_ROW;
    joiner->coder = lattice_coder_create();
    joiner->mesher = mesher_create(simd);
    joiner->stitcher = stitcher_create();
    if (joiner->coder && joiner->mesher && joiner->stitcher)
        return joiner;
    joiner_destroy(joiner);
    return NULL;
}

void joiner_destroy(Joiner *joiner)
{
    if (!joiner)
        return;
    lattice_coder_destroy(joiner->coder);
    mesher_destroy(joiner->mesher);
    stitcher_destroy(joiner->stitcher);
    free(joiner);
}

/* Returns one row along u of the signs in a plane that is parallel to the face. */
static uint64_t read_row(const SignRows *signs, int face, int plane, int v)
{
    const int u_axis = face_u_axis(face);
    int at[3];
    at[face / 2] = plane;
    at[face_v_axis(face)] = v;
    if (u_axis == 0)
        return signs->at[at[1]][at[2]];
    uint64_t row = 0;
    for (at[u_axis] = CHUNK_CELLS; at[u_axis] >= 0; at[u_axis]--)
        row = 2 * row + (signs->at[at[1]][at[2]] >> at[0] & 1);
    return row;
}

/* The plane of the chunk's own points that the face lies in. A neighbour has it on its other side.
 */
static int own_plane(int face)
{
    return face % 2 * CHUNK_CELLS;
}

static uint64_t half_of(FaceRow row, int half)
{
    return half ? row.first >> CHUNK_CELLS | row.last << CHUNK_CELLS : row.first & WHOLE_ROW;
}

/* Whether a quarter's row has the coarse row's signs at its even points. */
static bool agrees_with_coarse(uint64_t fine, uint64_t coarse, int half)
{
    uint64_t differences = 0;
    for (int u = 0; u <= CHUNK_CELLS / 2; u++)
        differences |= (fine >> 2 * u ^ coarse >> (u + half * CHUNK_CELLS / 2)) & 1;
    return differences == 0;
}

static bool gather_signs(const StoredContour *own, const StoredContour *const finer[FACE_QUARTERS],
                         int face, FaceSigns *signs)
{
    uint64_t rows[FACE_QUARTERS][CHUNK_POINTS];
    *signs = (FaceSigns){0};
    for (int quarter = 0; quarter < FACE_QUARTERS; quarter++) {
        for (int v = 0; finer[quarter] && v < CHUNK_POINTS; v++) {
            const uint64_t row = rows[quarter][v] =
                read_row(&finer[quarter]->signs, face, CHUNK_CELLS - own_plane(face), v);
            FaceRow *whole = &signs->rows[v + (quarter >> 1) * CHUNK_CELLS];
            whole->first |= row << (quarter & 1) * CHUNK_CELLS;
            whole->last |= quarter & 1 ? row >> CHUNK_CELLS : 0;
        }
    }
    for (int quarter = 0; quarter < FACE_QUARTERS; quarter++) {
        for (int v = 0; finer[quarter] && v < CHUNK_POINTS; v++) {
            const int fine_v = v + (quarter >> 1) * CHUNK_CELLS;
            if (half_of(signs->rows[fine_v], quarter & 1) != rows[quarter][v] ||
                (v % 2 == 0 &&
                 !agrees_with_coarse(rows[quarter][v],
                                     read_row(&own->signs, face, own_plane(face), fine_v / 2),
                                     quarter & 1)))
                return false;
        }
    }
    return true;
}

static uint32_t *source_of(Joiner *joiner, int face, Edge edge, int quarter)
{
    const int u = edge.at[face_u_axis(face)] - EDGE_ORIGIN + (quarter & 1) * CHUNK_CELLS;
    const int v = edge.at[face_v_axis(face)] - EDGE_ORIGIN + (quarter >> 1) * CHUNK_CELLS;
    return &joiner->sources[v][u][edge.axis == face_v_axis(face)];
}

static void note_sources(Joiner *joiner, int face, int quarter, const Crossings *crossings)
{
    const int plane = EDGE_ORIGIN + CHUNK_CELLS - own_plane(face);
    for (size_t i = 0; i < crossings->count; i++) {
        const Edge edge = crossings->edges[i];
        if (edge.at[face / 2] == plane && edge.axis != face / 2)
            *source_of(joiner, face, edge, quarter) =
                (uint32_t)(i * FACE_QUARTERS + (size_t)quarter);
    }
}

static bool stitch_face(Joiner *joiner, const StoredContour *own, const FinerNeighbours *finer,
                        int face)
{
    FaceSigns signs;
    if (!gather_signs(own, finer->at[face], face, &signs))
        return false;
    for (int quarter = 0; quarter < FACE_QUARTERS; quarter++) {
        if (finer->at[face][quarter])
            note_sources(joiner, face, quarter, &finer->at[face][quarter]->crossings);
    }
    Crossings *crossings = &joiner->mesher->crossings;
    stitcher_begin_face(joiner->stitcher, face, &signs, crossings);
    stitcher_keep_quarters(joiner->stitcher, quarters_of(finer, face), crossings);
    for (size_t i = 0; i < crossings->count; i++) {
        const uint32_t source = *source_of(joiner, face, crossings->edges[i], 0);
        const StoredContour *neighbour = finer->at[face][source % FACE_QUARTERS];
        copy_attributes(crossings, i, &neighbour->crossings, source / FACE_QUARTERS, 1);
    }
    stitcher_add_face(joiner->stitcher, crossings);
    return true;
}

LatticeResult joiner_mesh(Joiner *joiner, const StoredContour *own, const FinerNeighbours *finer,
                          int width, Mesh **mesh)
{
    Mesher *mesher = joiner->mesher;
    mesher->signs = own->signs;
    mesher_triangulate(mesher);
    if (own->crossings.count > 0)
        copy_attributes(&mesher->crossings, 0, &own->crossings, 0, own->crossings.count);
    Mesh *primary = *mesh = mesher_primary(mesher);
    const unsigned mask = finer_neighbours_mask(finer);
    if (!primary || mask == 0)
        return primary ? LATTICE_OK : LATTICE_NO_MEMORY;

    stitcher_begin(joiner->stitcher, primary, mask, width);
    bool agrees = true;
    for (int face = 0; agrees && face < FACE_COUNT; face++)
        agrees = !(mask >> face & 1) || stitch_face(joiner, own, finer, face);
    *mesh = agrees ? stitcher_finish(joiner->stitcher) : NULL;
    free(primary);
    return *mesh ? LATTICE_OK : agrees ? LATTICE_NO_MEMORY : LATTICE_DAMAGED;
}
