/* The lattice format, which proto/lattice.md specifies. It holds what a mesh is made from, not its
 * triangles, and loses nothing.
 *
 * A coder is scratch memory that belongs to one thread. An encoding function returns bytes that the
 * coder owns until its next call, and equal input gives equal bytes. A decoding function takes any
 * bytes, and returns false if they are damaged; what it was filling in is then of no use.
 * There is no checksum, so damage that leaves the length alone may give a valid, wrong result. */
#pragma once

#include "core/contour.h"
#include "core/mesher.h"
#include "core/stitcher.h"

enum {
    LATTICE_VERSION = 1,
    LATTICE_MAX_BYTES = 3 << 20, /* no encoding is larger */
};

typedef struct LatticeCoder LatticeCoder;

/* Returns NULL when out of memory. */
LatticeCoder *lattice_coder_create(void);
void lattice_coder_destroy(LatticeCoder *coder);

/* One contour. Decoding fills in the signs, and the crossings with their edges. */
const uint8_t *lattice_encode(LatticeCoder *coder, Contour contour, size_t *size);
bool lattice_decode(LatticeCoder *coder, const uint8_t *data, size_t size, Contour contour);

/* A patch, which turns one contour into any other. The two must not share memory. If most of the
 * crossings differ, the patch is larger than the whole contour. */
const uint8_t *lattice_encode_patch(LatticeCoder *coder, Contour before, Contour after,
                                    size_t *size);
bool lattice_decode_patch(LatticeCoder *coder, const uint8_t *data, size_t size, Contour before,
                          Contour after);

/* These make the `data` of a chunk with any mask. Add, in rising order, each masked face that was
 * given to the stitcher. `width` is the inset in position units. */
void lattice_begin_chunk(LatticeCoder *coder, Contour primary, unsigned mask, int width);
void lattice_add_face(LatticeCoder *coder, int face, const FaceSigns *signs,
                      const Crossings *crossings);
const uint8_t *lattice_finish_chunk(LatticeCoder *coder, size_t *size);

typedef enum LatticeResult {
    LATTICE_OK,
    LATTICE_DAMAGED,
    LATTICE_NO_MEMORY
} LatticeResult;

/* Gives the mesh of `packed`, byte for byte, which the caller owns. A chunk with no triangles is
 * sent with no data, which this function does not take. */
LatticeResult lattice_decode_chunk(LatticeCoder *coder, Mesher *mesher, Stitcher *stitcher,
                                   const uint8_t *data, size_t size, Mesh **mesh);
