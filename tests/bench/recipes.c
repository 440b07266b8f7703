/* Times one thread as it samples the chunks that have a surface, and finds their materials.
 *
 *     bench_recipes LOD CONFIG...
 *
 * The worlds take turns, so that a busy machine slows them alike. Prints a line of JSON for each,
 * with the mean microseconds in the quickest pass. */
#include <stdio.h>
#include <stdlib.h>

#include "config/config.h"
#include "engine/ground/contour.h"
#include "engine/ground/meshing.h"

enum {
    COLUMNS = 12, /* of chunks, along x and z */
    COLUMN_PITCH = 3,
    LAYERS = 80,
    PASSES = 15,
};

typedef struct Times {
    int64_t sampling, materials;
} Times;

typedef struct Subject {
    Config config;
    Scratch *scratch;
    Buffer keys; /* of ChunkKey */
    size_t crossings;
    Times best;
} Subject;

/* Runs the steps of ground_contour(), and returns how many crossings the chunk has. */
static size_t time_chunk(const Subject *subject, ChunkKey key, Times *times)
{
    const Field *field = &subject->config.world.field;
    Samples *samples = subject->scratch->samples;
    Mesher *mesher = subject->scratch->mesher;
    const Grid grid = grid_of_chunk(key);
    const int64_t began = clock_now();
    if (field_classify(field, grid_box(&grid)) != FILL_MIXED ||
        field_sample_columns(field, grid_grow(grid, APRON), samples) != FILL_MIXED)
        return 0;
    field_fill(field, samples, COVER_SURFACE);
    times->sampling += clock_now() - began;

    Crossings *crossings = &mesher->crossings;
    contour_chunk_signs(mesher->simd, samples, &mesher->signs);
    contour_list_edges((Contour){&mesher->signs, crossings});
    SIMD_PICK(mesher->simd, place_crossings)(samples, crossings);
    const int64_t placed = clock_now();
    field_materials(field, samples, crossings->edges, samples->fractions, crossings->count,
                    crossings->materials);
    times->materials += clock_now() - placed;
    return crossings->count;
}

static void open_subject(Subject *subject, const char *path, int lod)
{
    Error error;
    if (!config_load(&subject->config, &(Flags){.config = path, .data = "unused"}, &error)) {
        fprintf(stderr, "%s\n", error.message);
        abort();
    }
    const Source *source = subject->config.world.field.source;
    subject->scratch = scratch_create(subject->config.server.simd, source->scratch_bytes);
    subject->best = (Times){INT64_MAX, INT64_MAX};
    for (int i = 0; i < COLUMNS * COLUMNS * LAYERS; i++) {
        const int column = i / LAYERS;
        const int pitch = lod == 0 ? COLUMN_PITCH : 1;
        const ChunkKey key = {lod,
                              {(column % COLUMNS - COLUMNS / 2) * pitch, i % LAYERS - LAYERS / 2,
                               (column / COLUMNS - COLUMNS / 2) * pitch}};
        const size_t crossings = time_chunk(subject, key, &(Times){0});
        subject->crossings += crossings;
        if (crossings > 0)
            BUFFER_PUSH(&subject->keys, key);
    }
}

static void time_pass(Subject *subject)
{
    Times times = {0};
    for (size_t i = 0; i < BUFFER_COUNT(&subject->keys, ChunkKey); i++)
        time_chunk(subject, BUFFER_ITEMS(&subject->keys, ChunkKey)[i], &times);
    subject->best = (Times){MIN(times.sampling, subject->best.sampling),
                            MIN(times.materials, subject->best.materials)};
}

static void close_subject(Subject *subject)
{
    const size_t count = BUFFER_COUNT(&subject->keys, ChunkKey);
    const double chunks = (double)count;
    printf("{\"chunks\": %zu, \"crossings\": %f, \"sampling\": %f, \"materials\": %f}\n", count,
           (double)subject->crossings / chunks,
           (double)subject->best.sampling / chunks / MICROSECOND,
           (double)subject->best.materials / chunks / MICROSECOND);
    buffer_free(&subject->keys);
    scratch_destroy(subject->scratch);
    config_free(&subject->config);
}

int main(int argc, char **argv)
{
    const int count = argc - 2;
    Subject *subjects = count > 0 ? calloc((size_t)count, sizeof *subjects) : NULL;
    if (!subjects)
        abort();
    for (int i = 0; i < count; i++)
        open_subject(&subjects[i], argv[2 + i], (int)strtol(argv[1], NULL, 10));
    for (int turn = 0; turn < PASSES * count; turn++)
        time_pass(&subjects[turn % count]);
    for (int i = 0; i < count; i++)
        close_subject(&subjects[i]);
    free(subjects);
    return 0;
}
