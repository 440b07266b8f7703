/* Times one thread on chunks of the default world. meshing.py runs it beside VTK.
 *
 *     bench_meshing LOD FILE
 *
 * Writes each chunk's 33³ samples to FILE, and prints the mean times as JSON. */
#include <stdio.h>
#include <stdlib.h>

#include "bench/samples.h"
#include "config/config.h"
#include "engine/ground/contour.h"
#include "engine/ground/meshing.h"

enum {
    COLUMNS = 12, /* of chunks, along x and z */
    COLUMN_PITCH = 3,
    LAYERS = 10,
    PASSES = 5,
};

typedef struct Totals {
    int64_t sampling, meshing;
    size_t chunks, triangles;
} Totals;

/* Runs the steps of ground_mesh_primary(), and times each. Chunks with no surface are left out. */
static void time_chunk(Scratch *scratch, const Field *field, ChunkKey key, Totals *totals,
                       FILE *file)
{
    int64_t began = clock_now();
    if (field_classify(field, key_box(key)) != FILL_MIXED ||
        field_sample_columns(field, grid_grow(grid_of_chunk(key), APRON), scratch->samples) !=
            FILL_MIXED)
        return;
    field_fill(field, scratch->samples, COVER_SURFACE);
    int64_t sampled = clock_now();
    contour_chunk_signs(scratch->mesher->simd, scratch->samples, &scratch->mesher->signs);
    mesher_triangulate(scratch->mesher);
    contour_place_crossings(scratch->mesher->simd, field, scratch->samples,
                            &scratch->mesher->crossings);
    Mesh *mesh = mesher_primary(scratch->mesher);
    int64_t meshed = clock_now();
    if (!mesh)
        abort();
    if (mesh->triangle_count > 0) {
        totals->sampling += sampled - began;
        totals->meshing += meshed - sampled;
        totals->triangles += mesh->triangle_count;
        totals->chunks++;
        if (file)
            write_samples(scratch->samples, file);
    }
    free(mesh);
}

int main(int argc, char **argv)
{
    Config config;
    Error error;
    FILE *file = argc == 3 ? fopen(argv[2], "wb") : NULL;
    if (!file || !config_load(&config, &(Flags){.data = "unused"}, &error))
        abort();
    int lod = (int)strtol(argv[1], NULL, 10);
    Scratch *scratch = scratch_create(config.server.simd, config.world.field.source->scratch_bytes);

    /* The first pass writes the file, and is not counted. */
    Totals totals = {0};
    for (int pass = 0; pass <= PASSES; pass++) {
        for (int i = 0; i < COLUMNS * COLUMNS * LAYERS; i++) {
            int column = i / LAYERS;
            ChunkKey key = {lod,
                            {(column % COLUMNS - COLUMNS / 2) * COLUMN_PITCH,
                             i % LAYERS - LAYERS / 2,
                             (column / COLUMNS - COLUMNS / 2) * COLUMN_PITCH}};
            time_chunk(scratch, &config.world.field, key, pass ? &totals : &(Totals){0},
                       pass ? NULL : file);
        }
    }
    double chunks = (double)totals.chunks;
    printf("{\"triangles\": %f, \"sampling\": %f, \"meshing\": %f}\n",
           (double)totals.triangles / chunks, (double)totals.sampling / chunks / MICROSECOND,
           (double)totals.meshing / chunks / MICROSECOND);
    scratch_destroy(scratch);
    config_free(&config);
    return fclose(file) != 0;
}
