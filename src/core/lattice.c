#include "core/lattice.h"

#include <stdlib.h>
#include <string.h>

struct LatticeCoder {
    size_t size;
    uint8_t bytes[LATTICE_MAX_BYTES];
};

typedef struct Input {
    const uint8_t *at;
    size_t left;
} Input;

LatticeCoder *lattice_coder_create(void)
{
    return malloc(sizeof(LatticeCoder));
}

void lattice_coder_destroy(LatticeCoder *coder)
{
    free(coder);
}

static void put(LatticeCoder *coder, const void *bytes, size_t size)
{
    memcpy(coder->bytes + coder->size, bytes, size);
    coder->size += size;
}

static bool take(Input *input, void *bytes, size_t size)
{
    if (size > input->left)
        return false;
    memcpy(bytes, input->at, size);
    *input = (Input){input->at + size, input->left - size};
    return true;
}

static void put_crossings(LatticeCoder *coder, const Crossings *crossings)
{
    put(coder, crossings->steps, 2 * crossings->count);
    put(coder, crossings->normals, 2 * crossings->count);
    put(coder, crossings->materials, crossings->count);
}

static bool take_crossings(Input *input, Crossings *crossings)
{
    bool ok = take(input, crossings->steps, 2 * crossings->count) &&
              take(input, crossings->normals, 2 * crossings->count) &&
              take(input, crossings->materials, crossings->count);
    for (size_t i = 0; ok && i < crossings->count; i++)
        ok = crossings->steps[i] > 0 && crossings->steps[i] < EDGE_STEPS;
    return ok;
}

static bool take_contour(Input *input, Contour contour)
{
    if (!take(input, contour.signs, sizeof *contour.signs))
        return false;
    for (int row = 0; row < CHUNK_POINTS * CHUNK_POINTS; row++) {
        if (contour.signs->at[row / CHUNK_POINTS][row % CHUNK_POINTS] >> CHUNK_POINTS)
            return false;
    }
    contour_list_edges(contour);
    return take_crossings(input, contour.crossings);
}

const uint8_t *lattice_encode(LatticeCoder *coder, Contour contour, size_t *size)
{
    coder->size = 0;
    put(coder, contour.signs, sizeof *contour.signs);
    put_crossings(coder, contour.crossings);
    *size = coder->size;
    return coder->bytes;
}

bool lattice_decode(LatticeCoder *coder, const uint8_t *data, size_t size, Contour contour)
{
    (void)coder;
    Input input = {data, size};
    return take_contour(&input, contour) && input.left == 0;
}

const uint8_t *lattice_encode_patch(LatticeCoder *coder, Contour before, Contour after,
                                    size_t *size)
{
    (void)before;
    return lattice_encode(coder, after, size);
}

bool lattice_decode_patch(LatticeCoder *coder, const uint8_t *data, size_t size, Contour before,
                          Contour after)
{
    (void)before;
    return lattice_decode(coder, data, size, after);
}

void lattice_begin_chunk(LatticeCoder *coder, Contour primary, unsigned mask, int width)
{
    const uint8_t head[] = {LATTICE_VERSION, (uint8_t)mask, (uint8_t)width, (uint8_t)(width >> 8),
                            0};
    coder->size = 0;
    put(coder, head, sizeof head);
    put(coder, primary.signs, sizeof *primary.signs);
    put_crossings(coder, primary.crossings);
}

void lattice_add_face(LatticeCoder *coder, int face, const FaceSigns *signs,
                      const Crossings *crossings)
{
    coder->bytes[4] |= (uint8_t)(1 << face);
    put(coder, signs, sizeof *signs);
    put_crossings(coder, crossings);
}

const uint8_t *lattice_finish_chunk(LatticeCoder *coder, size_t *size)
{
    *size = coder->size;
    return coder->bytes;
}

/* The stitcher relies on a face repeating the primary's signs at its even points. */
static bool face_fits(const FaceSigns *signs, int face, const SignRows *primary)
{
    for (int v = 0; v < FACE_POINTS; v++) {
        FaceRow row = signs->rows[v];
        if (row.last > 1)
            return false;
        for (int u = 0; v % 2 == 0 && u < FACE_POINTS; u += 2) {
            int at[3];
            at[face / 2] = face % 2 * CHUNK_CELLS;
            at[face_u_axis(face)] = u / 2;
            at[face_v_axis(face)] = v / 2;
            if (((u < 64 ? row.first >> u : row.last) ^ primary->at[at[1]][at[2]] >> at[0]) & 1)
                return false;
        }
    }
    return true;
}

static bool take_face(Input *input, int face, Mesher *mesher, Stitcher *stitcher)
{
    FaceSigns signs;
    if (!take(input, &signs, sizeof signs) || !face_fits(&signs, face, &mesher->signs))
        return false;
    stitcher_begin_face(stitcher, face, &signs, &mesher->crossings);
    if (!take_crossings(input, &mesher->crossings))
        return false;
    stitcher_add_face(stitcher, &mesher->crossings);
    return true;
}

LatticeResult lattice_decode_chunk(LatticeCoder *coder, Mesher *mesher, Stitcher *stitcher,
                                   const uint8_t *data, size_t size, Mesh **mesh)
{
    (void)coder;
    *mesh = NULL;
    Input input = {data, size};
    uint8_t head[5];
    if (!take(&input, head, sizeof head))
        return LATTICE_DAMAGED;
    const unsigned mask = head[1];
    const int width = head[2] | head[3] << 8;
    if (head[0] != LATTICE_VERSION || mask > ALL_FACES || width > CELL_UNITS / 2 ||
        head[4] & ~mask || !take_contour(&input, (Contour){&mesher->signs, &mesher->crossings}))
        return LATTICE_DAMAGED;
    mesher_triangulate(mesher);
    Mesh *primary = mesher_primary(mesher);
    if (!primary)
        return LATTICE_NO_MEMORY;
    stitcher_begin(stitcher, primary, mask, width);
    bool ok = true;
    for (int face = 0; ok && face < FACE_COUNT; face++)
        ok = !(head[4] >> face & 1) || take_face(&input, face, mesher, stitcher);
    ok = ok && input.left == 0;
    if (ok)
        *mesh = mask ? stitcher_finish(stitcher) : primary;
    if (*mesh != primary)
        free(primary);
    return !ok ? LATTICE_DAMAGED : *mesh ? LATTICE_OK : LATTICE_NO_MEMORY;
}
