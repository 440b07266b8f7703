/* Reads the input as a contour, as a patch to a tilted plane, and as a chunk. Whatever is accepted
 * must be valid, and must survive being encoded again. */
#include "fuzz/fuzz.h"
#include "support/contours.h"

static LatticeCoder *coder;
static Mesher *mesher;
static Stitcher *stitcher;
static OwnedContour *plane, *decoded, *again;

static void prepare(void)
{
    coder = lattice_coder_create();
    mesher = mesher_create(simd_detect());
    stitcher = stitcher_create();
    REQUIRE(coder && mesher && stitcher);
    plane = owned_contour_create();
    decoded = owned_contour_create();
    again = owned_contour_create();

    for (int y = 0; y < CHUNK_POINTS; y++) {
        for (int z = 0; z < CHUNK_POINTS; z++)
            plane->signs.at[y][z] = (UINT64_C(1) << (CHUNK_CELLS - y)) - 1;
    }
    contour_list_edges(plane->contour);
    for (size_t i = 0; i < plane->crossings.count; i++)
        plane->crossings.steps[i] = EDGE_STEPS / 2;
    memset(plane->crossings.normals, 63, 2 * plane->crossings.count);
    memset(plane->crossings.materials, 0, plane->crossings.count);
}

static void check_decoded(void)
{
    static uint8_t copy[LATTICE_MAX_BYTES];
    REQUIRE(contour_is_valid(decoded->contour));
    size_t size;
    const uint8_t *data = lattice_encode(coder, decoded->contour, &size);
    REQUIRE(lattice_decode(coder, memcpy(copy, data, size), size, again->contour));
    REQUIRE(contours_equal(again->contour, decoded->contour));
    data = lattice_encode_patch(coder, plane->contour, decoded->contour, &size);
    REQUIRE(lattice_decode_patch(coder, memcpy(copy, data, size), size, plane->contour,
                                 again->contour));
    REQUIRE(contours_equal(again->contour, decoded->contour));
}

static void check_mesh(const Mesh *mesh)
{
    for (size_t i = 0; i < 3 * (size_t)mesh->triangle_count; i++)
        REQUIRE(mesh_index(mesh, i) < mesh->vertex_count);
    for (size_t i = 0; i < 3 * (size_t)mesh->vertex_count; i++)
        REQUIRE(mesh->positions[i] <= CHUNK_UNITS);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!coder)
        prepare();
    if (lattice_decode(coder, data, size, decoded->contour))
        check_decoded();
    if (lattice_decode_patch(coder, data, size, plane->contour, decoded->contour))
        check_decoded();
    Mesh *mesh;
    if (lattice_decode_chunk(coder, mesher, stitcher, data, size, &mesh) == LATTICE_OK)
        check_mesh(mesh);
    free(mesh);
    return 0;
}
