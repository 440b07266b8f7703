/* The frozen vectors decode as they always have, and no shorter part of one does.
 *
 *     core_lattice_vectors FOLDER */
#include <cJSON.h>
#include <stdio.h>
#include <zlib.h>

#include "support/contours.h"
#include "support/test.h"

typedef struct File {
    size_t size;
    uint8_t bytes[8192];
} File;

typedef struct Decoder {
    LatticeCoder *coder;
    Mesher *mesher;
    Stitcher *stitcher;
    OwnedContour *old;
} Decoder;

static const char *folder;

static File read_file(const char *name)
{
    Path path;
    snprintf(path.text, sizeof path.text, "%s/%s", folder, name);
    FILE *stream = fopen(path.text, "rb");
    REQUIRE(stream);
    File file = {0};
    file.size = fread(file.bytes, 1, sizeof file.bytes, stream);
    REQUIRE(feof(stream) && fclose(stream) == 0);
    return file;
}

static uLong sum_contour(Contour contour)
{
    uLong sum = 0;
    for (int row = 0; row < CHUNK_POINTS * CHUNK_POINTS; row++) {
        for (int x = 0; x < CHUNK_POINTS; x++) {
            const Bytef sign = contour.signs->at[row / CHUNK_POINTS][row % CHUNK_POINTS] >> x & 1;
            sum = crc32(sum, &sign, 1);
        }
    }
    const Crossings *crossings = contour.crossings;
    for (size_t i = 0; i < crossings->count; i++) {
        sum = crc32(sum, (const Bytef *)&crossings->steps[i], 2);
        sum = crc32(sum, (const Bytef *)&crossings->normals[2 * i], 2);
        sum = crc32(sum, &crossings->materials[i], 1);
    }
    return sum;
}

/* Returns the sum of what the first `size` bytes decode to, or -1 if they are refused. */
static int64_t decode(Decoder decoder, const char *kind, const File *file, size_t size)
{
    if (strcmp(kind, "chunk") == 0) {
        Mesh *mesh;
        if (lattice_decode_chunk(decoder.coder, decoder.mesher, decoder.stitcher, file->bytes, size,
                                 &mesh) == LATTICE_DAMAGED)
            return -1;
        REQUIRE(mesh);
        const uLong sum = crc32_z(0, mesh->indices, mesh_array_bytes(mesh));
        free(mesh);
        return (int64_t)sum;
    }
    const Contour contour = {&decoder.mesher->signs, &decoder.mesher->crossings};
    const bool ok =
        strcmp(kind, "patch") == 0
            ? lattice_decode_patch(decoder.coder, file->bytes, size, decoder.old->contour, contour)
            : lattice_decode(decoder.coder, file->bytes, size, contour);
    return ok ? (int64_t)sum_contour(contour) : -1;
}

static const char *text_at(const cJSON *vector, const char *key)
{
    return cJSON_GetStringValue(cJSON_GetObjectItem(vector, key));
}

static void check_vector(Decoder decoder, const cJSON *vector)
{
    if (text_at(vector, "old")) {
        const File old = read_file(text_at(vector, "old"));
        REQUIRE(lattice_decode(decoder.coder, old.bytes, old.size, decoder.old->contour));
    }
    const char *name = text_at(vector, "file");
    const File file = read_file(name);
    const int64_t sum = (int64_t)cJSON_GetNumberValue(cJSON_GetObjectItem(vector, "crc32"));
    for (size_t size = 0; size <= file.size; size++) {
        EXPECT(decode(decoder, text_at(vector, "kind"), &file, size) ==
                   (size < file.size ? -1 : sum),
               "%zu bytes of %s", size, name);
    }
}

TEST(each_vector_decodes_only_whole)
{
    const Decoder decoder = {lattice_coder_create(), mesher_create(simd_detect()),
                             stitcher_create(), owned_contour_create()};
    const File list = read_file("vectors.json");
    cJSON *vectors = cJSON_ParseWithLength((const char *)list.bytes, list.size);
    REQUIRE(cJSON_GetArraySize(vectors) > 0);
    for (const cJSON *vector = vectors->child; vector; vector = vector->next)
        check_vector(decoder, vector);
    cJSON_Delete(vectors);
    lattice_coder_destroy(decoder.coder);
    mesher_destroy(decoder.mesher);
    stitcher_destroy(decoder.stitcher);
    owned_contour_destroy(decoder.old);
}

int main(int argc, char **argv)
{
    if (argc != 2)
        return EXIT_FAILURE;
    folder = argv[1];
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_vector_decodes_only_whole)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
