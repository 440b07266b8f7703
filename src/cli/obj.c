#include "cli/obj.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "core/key.h"

typedef struct SharedVertex {
    int64_t position[3]; /* in level-0 position units */
    size_t number;
} SharedVertex;

static int compare_vertices(const void *a, const void *b)
{
    return memcmp(((const SharedVertex *)a)->position, ((const SharedVertex *)b)->position,
                  sizeof(int64_t[3]));
}

static size_t write_vertex(ObjWriter *writer, const TerrainChunk *chunk, uint32_t vertex)
{
    TerrainVec3 at = terrain_chunk_position(chunk, vertex);
    TerrainVec3 normal = terrain_chunk_normal(chunk, vertex);
    const uint8_t *color = writer->info->materials[chunk->materials[vertex]].color;
    fprintf(writer->file, "v %.12g %.12g %.12g %.3f %.3f %.3f\nvn %.4f %.4f %.4f\n", at.x, at.y,
            at.z, color[0] / 255.0, color[1] / 255.0, color[2] / 255.0, normal.x, normal.y,
            normal.z);
    return ++writer->vertex_count;
}

/* Returns the vertex's number in the file, or 0 when out of memory. A vertex on a face is written
 * only once, however many chunks share it. */
static size_t number_vertex(ObjWriter *writer, const TerrainChunk *chunk, uint32_t vertex)
{
    const uint16_t *local = &chunk->positions[(size_t)vertex * 3];
    if (local[0] % CHUNK_UNITS && local[1] % CHUNK_UNITS && local[2] % CHUNK_UNITS)
        return write_vertex(writer, chunk, vertex);

    const int64_t place[3] = {chunk->key.x, chunk->key.y, chunk->key.z};
    SharedVertex *shared = calloc(1, sizeof *shared);
    if (!shared)
        return 0;
    for (int axis = 0; axis < 3; axis++)
        shared->position[axis] = (place[axis] * CHUNK_UNITS + local[axis]) * (1 << chunk->key.lod);
    SharedVertex **kept = tsearch(shared, &writer->shared_vertices, compare_vertices);
    if (kept && *kept == shared)
        return shared->number = write_vertex(writer, chunk, vertex);
    free(shared);
    return kept ? (*kept)->number : 0;
}

bool obj_add(ObjWriter *writer, const TerrainChunk *chunk)
{
    size_t *numbers = calloc(chunk->vertex_count + 1, sizeof *numbers);
    bool ok = numbers != NULL;
    for (uint32_t vertex = 0; ok && vertex < chunk->vertex_count; vertex++) {
        numbers[vertex] = number_vertex(writer, chunk, vertex);
        ok = numbers[vertex] > 0;
    }
    for (size_t triangle = 0; ok && triangle < chunk->triangle_count; triangle++) {
        size_t a = numbers[chunk->indices[3 * triangle]];
        size_t b = numbers[chunk->indices[3 * triangle + 1]];
        size_t c = numbers[chunk->indices[3 * triangle + 2]];
        fprintf(writer->file, "f %zu//%zu %zu//%zu %zu//%zu\n", a, a, b, b, c, c);
    }
    free(numbers);
    return ok;
}

void obj_free(ObjWriter *writer)
{
    tdestroy(writer->shared_vertices, free);
}
