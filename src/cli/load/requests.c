/* The scenarios with one kind of request: cold chunks, hot chunks and rays. */
#include <stdlib.h>

#include "cli/load/load.h"
#include "core/key.h"

enum {
    HOT_CHUNKS = 256,
    RAY_ORIGINS = 4096,
    GROUND_LOD = 3, /* rays at this level leave the chunks of level 0 cold */
};

static double chunk_metres(const Run *run)
{
    return CHUNK_CELLS * terrain_info(run->cli->client)->cell_size;
}

/* Sets `places` to the surface chunks of a square, in a random order. */
static void lay_out_chunks(Run *run, size_t count)
{
    if (!run_scatter(run, count))
        return;
    size_t side = (size_t)ceil(sqrt((double)count));
    for (size_t i = 0; i < count; i++) {
        size_t row = i / side;
        run->places[i].x =
            run->center[0] + ((double)(i % side) - (double)side / 2 + 0.25) * chunk_metres(run);
        run->places[i].z =
            run->center[1] + ((double)row - (double)side / 2 + 0.25) * chunk_metres(run);
    }
    run_find_ground(run, GROUND_LOD);
    for (size_t i = count; i > 1; i--) {
        TerrainVec3 *chosen = &run->places[(size_t)nrand48(run->random) % i];
        TerrainVec3 last = run->places[i - 1];
        run->places[i - 1] = *chosen;
        *chosen = last;
    }
}

static TerrainChunkQuery query_at(const Run *run, size_t index)
{
    TerrainVec3 place = run->places[index % run->place_count];
    double side = chunk_metres(run);
    return (TerrainChunkQuery){.key = {0, (int32_t)floor(place.x / side),
                                       (int32_t)floor(place.y / side),
                                       (int32_t)floor(place.z / side)},
                               .format = run->format};
}

static void prepare_cold(Run *run)
{
    lay_out_chunks(run, run->ticks);
}

static void prepare_hot(Run *run)
{
    lay_out_chunks(run, HOT_CHUNKS);
    for (size_t i = 0; i < run->place_count && cli_ok(run->cli); i++) {
        TerrainChunkQuery query = query_at(run, i);
        terrain_free(terrain_chunk(run->cli->client, &query, &run->cli->error));
    }
}

static void ask_for_chunk(Run *run, Agent *agent, uint64_t tick)
{
    TerrainChunkQuery query = query_at(run, tick);
    run_expect(run, agent, terrain_send_chunk(agent->client, &query), MEASURE_CHUNK);
}

/* Neighbours come on different connections, so the first agent keeps them all. */
static void take_chunk(Run *run, Agent *agent, const TerrainEvent *event)
{
    (void)agent;
    if (run->verifies && event->type == TERRAIN_EVENT_CHUNK)
        seams_take_chunk(&run->agents[0].seams, event->chunk);
}

static void prepare_rays(Run *run)
{
    if (run_scatter(run, RAY_ORIGINS))
        run_find_ground(run, 0);
}

static void cast_ray(Run *run, Agent *agent, uint64_t tick)
{
    TerrainRay ray = run_eye_ray(run, run->places[tick % run->place_count]);
    run_expect(run, agent, terrain_send_ray(agent->client, &ray, NULL), MEASURE_RAY);
}

const Scenario cold_scenario = {0, prepare_cold, ask_for_chunk, take_chunk};
const Scenario hot_scenario = {0, prepare_hot, ask_for_chunk, take_chunk};
const Scenario rays_scenario = {500, prepare_rays, cast_ray, NULL};
