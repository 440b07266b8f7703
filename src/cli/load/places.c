/* Chooses the places that a load test asks about. */
#include <stdlib.h>

#include "cli/load/load.h"
#include "core/key.h"

enum {
    RAYS_PER_BATCH = 1024
};

#define EYE_HEIGHT 1.7
#define RAY_METRES 200

bool run_scatter(Run *run, size_t count)
{
    run->places = calloc(count, sizeof *run->places);
    if (!run->places) {
        cli_fail(run->cli, TERRAIN_OTHER, "out of memory");
        return false;
    }
    run->place_count = count;
    for (size_t i = 0; i < count; i++) {
        run->places[i].x = run->center[0] + (erand48(run->random) - 0.5) * run->area;
        run->places[i].z = run->center[1] + (erand48(run->random) - 0.5) * run->area;
    }
    return true;
}

void run_find_ground(Run *run, int lod)
{
    Cli *cli = run->cli;
    double top = WORLD_CELLS * terrain_info(cli->client)->cell_size;
    TerrainRay rays[RAYS_PER_BATCH];
    for (size_t first = 0; first < run->place_count && cli_ok(cli); first += RAYS_PER_BATCH) {
        TerrainVec3 *places = run->places + first;
        size_t count = MIN(run->place_count - first, RAYS_PER_BATCH);
        for (size_t i = 0; i < count; i++)
            rays[i] = (TerrainRay){{places[i].x, top, places[i].z}, {0, -1, 0}, 2 * top};
        TerrainRayBatch *batch =
            terrain_rays(cli->client, rays, count, &(TerrainRayOptions){.lod = lod}, &cli->error);
        for (size_t i = 0; batch && i < MIN(batch->count, count); i++)
            places[i].y = batch->results[i].hit ? batch->results[i].hit->position.y : 0;
        terrain_free(batch);
    }
}

TerrainRay run_eye_ray(Run *run, TerrainVec3 ground)
{
    double angle = 2 * M_PI * erand48(run->random);
    double rise = 0.2 * (erand48(run->random) - 0.5);
    return (TerrainRay){
        {ground.x, ground.y + EYE_HEIGHT, ground.z}, {cos(angle), rise, sin(angle)}, RAY_METRES};
}
