/* Frames the three kinds of encoding. Each is a version byte and one stream of the entropy coder.
 * The parts of the codec are in lattice/. */
#include "core/lattice.h"

#include "core/lattice/face.h"
#include "core/lattice/patch.h"
#include "core/lattice/surface.h"

enum {
    MASK_BITS = FACE_COUNT,
    WIDTH_BITS = 10,
    MAX_WIDTH = CELL_UNITS / 2,

    /* A crossing takes at most 52 bits of one section and 48 of the other. A point takes at most
     * 48 of either, for its sign and the edges that start at it. */
    MAX_POINTS =
        CHUNK_POINTS * CHUNK_POINTS * CHUNK_POINTS + FACE_COUNT * FACE_POINTS * FACE_POINTS,
    MAX_CROSSINGS = MAX_VERTICES + 2 * FACE_COUNT * FACE_POINTS * FACE_POINTS,
    MAX_SECTION_BITS = 52 * MAX_CROSSINGS + 48 * MAX_POINTS,
};

_Static_assert(MAX_SECTION_BITS < SECTION_WORDS * WORD_BITS, "each section has room");
_Static_assert(sizeof((EntropyMemory *)0)->output <= LATTICE_MAX_BYTES, "the bound is true");

/* Most of this memory is touched only by the most tangled chunks. */
struct LatticeCoder {
    SignRows primary;    /* of the chunk that is being encoded */
    unsigned faces_left; /* its masked faces that have not been added or passed over */

    Entropy entropy;
    EntropyMemory memory;
    Columns columns;
};

LatticeCoder *lattice_coder_create(void)
{
    LatticeCoder *coder = malloc(sizeof *coder);
    if (coder)
        entropy_prepare(&coder->memory);
    return coder;
}

void lattice_coder_destroy(LatticeCoder *coder)
{
    free(coder);
}

static const uint8_t *finish_encoding(LatticeCoder *coder, size_t *size)
{
    return entropy_finish_encoding(&coder->entropy, LATTICE_VERSION, size);
}

static bool begin_decoding(LatticeCoder *coder, const uint8_t *data, size_t size)
{
    coder->entropy = entropy_begin_decoding(&coder->memory, LATTICE_VERSION, data, size);
    return !coder->entropy.is_damaged;
}

static bool code_contour(LatticeCoder *coder, Contour contour)
{
    if (!code_columns(&coder->entropy, &coder->columns, contour))
        return false;
    code_surface(&coder->entropy, &coder->columns, contour.crossings);
    return !coder->entropy.is_damaged;
}

const uint8_t *lattice_encode(LatticeCoder *coder, Contour contour, size_t *size)
{
    coder->entropy = entropy_begin_encoding(&coder->memory);
    code_contour(coder, contour);
    return finish_encoding(coder, size);
}

bool lattice_decode(LatticeCoder *coder, const uint8_t *data, size_t size, Contour contour)
{
    return begin_decoding(coder, data, size) && code_contour(coder, contour) &&
           entropy_finish_decoding(&coder->entropy);
}

const uint8_t *lattice_encode_patch(LatticeCoder *coder, Contour before, Contour after,
                                    size_t *size)
{
    coder->entropy = entropy_begin_encoding(&coder->memory);
    code_patch(&coder->entropy, before, after);
    return finish_encoding(coder, size);
}

bool lattice_decode_patch(LatticeCoder *coder, const uint8_t *data, size_t size, Contour before,
                          Contour after)
{
    if (!begin_decoding(coder, data, size))
        return false;
    code_patch(&coder->entropy, before, after);
    return entropy_finish_decoding(&coder->entropy);
}

void lattice_begin_chunk(LatticeCoder *coder, Contour primary, unsigned mask, int width)
{
    coder->entropy = entropy_begin_encoding(&coder->memory);
    code_bits(&coder->entropy, MASK_BITS, mask);
    code_bits(&coder->entropy, WIDTH_BITS, (uint32_t)width);
    code_contour(coder, primary);
    coder->primary = *primary.signs;
    coder->faces_left = mask;
}

/* Says that the masked faces before this one, which were not added, have no surface. */
static void pass_over_faces(LatticeCoder *coder, int end)
{
    for (int face = 0; face < end; face++) {
        if (coder->faces_left >> face & 1)
            code_bits(&coder->entropy, 1, false);
    }
    coder->faces_left &= ~0U << (end + 1);
}

void lattice_add_face(LatticeCoder *coder, int face, const FaceSigns *signs,
                      const Crossings *crossings)
{
    if (crossings->count == 0)
        return;
    FaceSigns signs_copy = *signs;
    Crossings crossings_copy = *crossings;
    pass_over_faces(coder, face);
    code_bits(&coder->entropy, 1, true);
    code_face_signs(&coder->entropy, face, &coder->primary, &signs_copy);
    code_face_crossings(&coder->entropy, face, signs, &crossings_copy);
}

const uint8_t *lattice_finish_chunk(LatticeCoder *coder, size_t *size)
{
    pass_over_faces(coder, FACE_COUNT);
    return finish_encoding(coder, size);
}

static void decode_faces(Entropy *entropy, unsigned mask, Mesher *mesher, Stitcher *stitcher)
{
    for (int face = 0; face < FACE_COUNT; face++) {
        if (!(mask >> face & 1) || !code_bits(entropy, 1, 0))
            continue;
        FaceSigns signs;
        code_face_signs(entropy, face, &mesher->signs, &signs);
        stitcher_begin_face(stitcher, face, &signs, &mesher->crossings);
        code_face_crossings(entropy, face, &signs, &mesher->crossings);
        stitcher_add_face(stitcher, &mesher->crossings);
    }
}

LatticeResult lattice_decode_chunk(LatticeCoder *coder, Mesher *mesher, Stitcher *stitcher,
                                   const uint8_t *data, size_t size, Mesh **mesh)
{
    Entropy *entropy = &coder->entropy;
    *mesh = NULL;
    if (!begin_decoding(coder, data, size))
        return LATTICE_DAMAGED;
    const unsigned mask = code_bits(entropy, MASK_BITS, 0);
    const int width = (int)code_bits(entropy, WIDTH_BITS, 0);
    if (width > MAX_WIDTH || !code_contour(coder, (Contour){&mesher->signs, &mesher->crossings}))
        return LATTICE_DAMAGED;

    mesher_triangulate(mesher);
    Mesh *primary = mesher_primary(mesher);
    if (!primary)
        return LATTICE_NO_MEMORY;
    stitcher_begin(stitcher, primary, mask, width);
    decode_faces(entropy, mask, mesher, stitcher);
    if (!entropy_finish_decoding(entropy)) {
        free(primary);
        return LATTICE_DAMAGED;
    }
    *mesh = mask ? stitcher_finish(stitcher) : primary;
    if (mask)
        free(primary);
    return *mesh ? LATTICE_OK : LATTICE_NO_MEMORY;
}
