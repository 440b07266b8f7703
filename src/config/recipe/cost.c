/* Measures how long a recipe's chunks take to make, for --check. */
#include <stdlib.h>

#include "config/world.h"
#include "engine/ground/meshing.h"

enum {
    MOST_CHUNKS = 48,
    PROBES_PER_DOUBLING = 16,
    FIRST_DOUBLING = 6,
    LAST_DOUBLING = 21,
};

static bool is_solid(const Source *source, Vec3 point)
{
    return source->distance_bound(source, point, vec3(0, 1, 0)).value < 0;
}

static Vec3 surface_between(const Source *source, Vec3 air, Vec3 solid)
{
    while (vec3_length(vec3_sub(air, solid)) > 1) {
        const Vec3 middle = box_center((Box){air, solid});
        *(is_solid(source, middle) ? &solid : &air) = middle;
    }
    return solid;
}

/* Probes ever larger cubes around the origin, and returns how many points it found. */
static int find_surface(const Source *source, Vec3 points[MOST_CHUNKS])
{
    unsigned short state[3] = {1, 2, 3};
    Vec3 last[2]; /* the last probes in air and in solid */
    bool has_found[2] = {false, false};
    int count = 0;
    for (int i = 0; i < (LAST_DOUBLING - FIRST_DOUBLING + 1) * PROBES_PER_DOUBLING; i++) {
        const double reach = 1 << (FIRST_DOUBLING + i / PROBES_PER_DOUBLING);
        Vec3 probe;
        for (int axis = 0; axis < 3; axis++)
            probe.at[axis] = (2 * erand48(state) - 1) * reach;
        const bool side = is_solid(source, probe);
        last[side] = probe;
        has_found[side] = true;
        if (has_found[!side] && i % 2 == 0 && count < MOST_CHUNKS)
            points[count++] = surface_between(source, last[0], last[1]);
    }
    return count;
}

static double mean_seconds(Scratch *scratch, const Field *field, const Vec3 *points, int count,
                           int level)
{
    const double width = CHUNK_CELLS << level;
    int64_t total = 0;
    for (int i = 0; i < count; i++) {
        const ChunkKey key = {level,
                              {(int32_t)floor(points[i].x / width),
                               (int32_t)floor(points[i].y / width),
                               (int32_t)floor(points[i].z / width)}};
        /* The faster of two runs leaves out the time that other programs took. */
        int64_t least = INT64_MAX;
        for (int run = 0; run < 2; run++) {
            const int64_t start = clock_now();
            free(ground_mesh_primary(scratch, (Ground){.field = field}, key));
            const int64_t taken = clock_now() - start;
            least = MIN(least, taken);
        }
        total += least;
    }
    return (double)total / SECOND / count;
}

void config_report_cost(const Config *config, FILE *out)
{
    const Field *field = &config->world.field;
    Vec3 points[MOST_CHUNKS];
    const int count = find_surface(field->source, points);
    Scratch *scratch = scratch_create(config->server.simd, field->source->scratch_bytes);
    if (count == 0 || !scratch) {
        fprintf(out, "cost: not measured, because %s\n",
                scratch ? "no surface was found" : "memory ran out");
    } else {
        fputs("cost of a surface chunk, sampled and meshed:", out);
        for (int level = 0; level <= 6; level += 3) {
            fprintf(out, " %.2f ms at level %d%s",
                    1000 * mean_seconds(scratch, field, points, count, level), level,
                    level < 6 ? "," : "\n");
        }
    }
    if (scratch)
        scratch_destroy(scratch);
}
