/* Times one thread on the lattice format and on meshopt. lattice.py runs it beside VTK.
 *
 *     bench_lattice CONFIG FILE <KEYS
 *
 * Each line of KEYS is a chunk's level, x, y and z. Writes each chunk's 33³ samples to FILE, and
 * prints the means for a chunk as JSON. */
#include <stdio.h>
#include <stdlib.h>

#include "bench/samples.h"
#include "config/config.h"
#include "engine/ground/meshing.h"
#include "formats/formats.h"
#include "support/contours.h"

typedef struct Totals {
    size_t chunks, triangles, bytes, meshopt_bytes;
    int64_t encoding, meshopt_encoding, decoding;
} Totals;

/* The scratch's mesher holds the contour that the mesh was made from. */
static void time_chunk(Scratch *scratch, Mesher *client, ChunkKey key, const Mesh *mesh,
                       Totals *totals)
{
    const Contour sent = {&scratch->mesher->signs, &scratch->mesher->crossings};
    const Contour received = {&client->signs, &client->crossings};
    const int64_t began = clock_now();
    Encoding *meshopt = mesh_encode(mesh, key, FORMAT_MESHOPT, (EncodeSettings){0});
    const int64_t between = clock_now();
    size_t size;
    const uint8_t *data = lattice_encode(scratch->coder, sent, &size);
    Encoding *lattice = lattice_encoding(mesh, data, size);
    const int64_t encoded = clock_now();
    if (!meshopt || !lattice || !lattice_decode(scratch->coder, lattice->data, size, received))
        abort();
    mesher_triangulate(client);
    Mesh *decoded = mesher_primary(client);
    totals->decoding += clock_now() - encoded;
    if (!decoded || !contours_equal(sent, received))
        abort();

    totals->meshopt_encoding += between - began;
    totals->encoding += encoded - between;
    totals->chunks++;
    totals->triangles += mesh->triangle_count;
    totals->bytes += size;
    totals->meshopt_bytes += meshopt->size;
    free(decoded);
    free(lattice);
    free(meshopt);
}

static bool read_key(ChunkKey *key)
{
    char line[64];
    char *next = fgets(line, sizeof line, stdin);
    if (!next)
        return false;
    key->lod = (int32_t)strtol(next, &next, 10);
    for (int axis = 0; axis < 3; axis++)
        key->at[axis] = (int32_t)strtol(next, &next, 10);
    return true;
}

int main(int argc, char **argv)
{
    Config config;
    Error error;
    FILE *file = argc == 3 ? fopen(argv[2], "wb") : NULL;
    if (!file || !config_load(&config, &(Flags){.config = argv[1], .data = "unused"}, &error))
        abort();
    Scratch *scratch = scratch_create(config.server.simd, config.world.field.source->scratch_bytes);
    Mesher *client = mesher_create(config.server.simd);

    Totals totals = {0};
    for (ChunkKey key; read_key(&key);) {
        Mesh *mesh = ground_mesh_primary(scratch, (Ground){.field = &config.world.field}, key);
        if (!mesh)
            abort();
        if (mesh->triangle_count > 0) {
            time_chunk(scratch, client, key, mesh, &totals);
            write_samples(scratch->samples, file);
        }
        free(mesh);
    }
    const double chunks = (double)totals.chunks;
    printf("{\"triangles\": %f, \"bytes\": %f, \"meshopt_bytes\": %f, \"encoding\": %f, "
           "\"meshopt_encoding\": %f, \"decoding\": %f}\n",
           (double)totals.triangles / chunks, (double)totals.bytes / chunks,
           (double)totals.meshopt_bytes / chunks, (double)totals.encoding / chunks / MICROSECOND,
           (double)totals.meshopt_encoding / chunks / MICROSECOND,
           (double)totals.decoding / chunks / MICROSECOND);
    mesher_destroy(client);
    scratch_destroy(scratch);
    config_free(&config);
    return fclose(file) != 0;
}
