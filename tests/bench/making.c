/* Times the making of chunks, with no socket. It compares a secondary with its cold primary, and a
 * pool of one worker with a pool of two. Prints JSON. */
#include <stdio.h>

#include "engine/jobs/pool.h"
#include "support/world.h"

enum {
    PASSES = 7,
    SIDE = 48, /* of the square of columns that the pool makes */
    LAYERS = 4,
    JOBS = SIDE * SIDE * LAYERS,
};

static ChunkKey key_of(int lod, int number)
{
    int column = number / LAYERS;
    return (ChunkKey){lod, {column % SIDE, number % LAYERS - LAYERS / 2, column / SIDE}};
}

/* Times the chunks that have a surface, with each of their faces masked in turn. */
static void time_secondaries(TestWorld *world, int lod)
{
    const Ground ground = {.field = &world->config.world.field};
    int64_t primaries = 0;
    int64_t secondaries[FACE_COUNT] = {0};
    int64_t count = 0;
    for (int i = 0; i < JOBS; i++) {
        int64_t began = clock_now();
        Mesh *primary = ground_mesh_primary(world->reader.scratch, ground, key_of(lod, i));
        REQUIRE(primary);
        count += primary->triangle_count > 0;
        primaries += primary->triangle_count > 0 ? clock_now() - began : 0;
        for (int face = 0; face < FACE_COUNT && primary->triangle_count > 0; face++) {
            began = clock_now();
            free(ground_mesh_secondary(world->reader.scratch, ground, key_of(lod, i), primary,
                                       1U << face, world->world->chunks.transition_width));
            secondaries[face] += clock_now() - began;
        }
        free(primary);
    }
    printf("{\"lod\": %d, \"primary\": %f, \"faces\": [", lod, (double)primaries / (double)count);
    for (int face = 0; face < FACE_COUNT; face++)
        printf("%s%f", face ? ", " : "", (double)secondaries[face] / (double)count);
    puts("]}");
}

typedef struct ChunkJob {
    Job job;
    const TestWorld *world;
    ChunkKey key;
} ChunkJob;

static Outcome make_chunk(Job *job, Scratch *scratch, int64_t deadline)
{
    (void)deadline;
    const ChunkJob *chunk = (ChunkJob *)job;
    const Reader *shared = &chunk->world->reader;
    const Reader reader = {shared->chunks, shared->snapshot, scratch, &job->waiter,
                           &(BrickSet){.missing = 0}};
    const CacheItem *item;
    REQUIRE(chunks_get(&reader, chunk->key, 0, &item, &(Error){0}) == OUTCOME_DONE);
    cache_release(item);
    return OUTCOME_DONE;
}

static void ignore_job(Job *job)
{
    (void)job;
}

static void post(void *signal)
{
    sem_post(signal);
}

/* Returns how many chunks the pool makes in a second, starting with an empty cache. */
static double time_pool(TestWorld *world, int workers)
{
    static ChunkJob jobs[JOBS];
    Pool *pool = pool_create(&(PoolSettings){workers,
                                             world->config.server.simd,
                                             {post, &world->signal},
                                             world->config.world.field.source->scratch_bytes},
                             &(Error){0});
    REQUIRE(pool);
    JobQueue queue;
    job_queue_init(&queue, JOB_LOADING);
    int64_t began = clock_now();
    for (int i = 0; i < JOBS; i++) {
        jobs[i] = (ChunkJob){{.run = make_chunk, .ended = ignore_job}, world, key_of(0, i)};
        pool_submit(pool, &queue, &jobs[i].job);
    }
    while (pool_backlog(pool) > 0) {
        sem_wait(&world->signal);
        pool_collect(pool);
    }
    double rate = JOBS / ((double)(clock_now() - began) / SECOND);
    pool_destroy(pool);
    return rate;
}

int main(void)
{
    TestWorld *world = test_world("[server]\n");
    for (int lod = 1; lod <= 6; lod += lod == 1 ? 2 : 3)
        time_secondaries(world, lod);
    double best[2] = {0};
    for (int i = 0; i < 2 * PASSES; i++) {
        REQUIRE(test_world_reopen(world, &(Error){0}));
        double rate = time_pool(world, 1 + i % 2);
        best[i % 2] = MAX(best[i % 2], rate);
    }
    printf("{\"one\": %f, \"two\": %f}\n", best[0], best[1]);
    test_world_free(world);
    return EXIT_SUCCESS;
}
