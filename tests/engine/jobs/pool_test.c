#include <semaphore.h>
#include <xxhash.h>

#include "engine/jobs/pool.h"
#include "support/world.h"

typedef struct TestJob {
    Job job;
    TestWorld *world;
    ChunkKey key;
    unsigned mask;
    uint64_t digest;
    int runs, runs_needed;
    int place; /* in the order of ending */
} TestJob;

static sem_t ended, gate;
static int collected;

static void notify(void *context)
{
    sem_post(context);
}

static void receive(Job *job)
{
    ((TestJob *)job)->place = collected++;
}

static Pool *start(int workers, Simd simd, size_t source_bytes)
{
    Error error;
    collected = 0;
    sem_init(&ended, 0, 0);
    sem_init(&gate, 0, 0);
    Pool *pool =
        pool_create(&(PoolSettings){workers, simd, {notify, &ended}, source_bytes}, &error);
    REQUIRE(pool);
    return pool;
}

static void submit(Pool *pool, JobQueue *queue, TestJob *test)
{
    test->job.ended = receive;
    pool_submit(pool, queue, &test->job);
}

static void finish(Pool *pool)
{
    while (pool_backlog(pool) > 0) {
        sem_wait(&ended);
        pool_collect(pool);
    }
    pool_destroy(pool);
}

static Outcome mesh_chunk(Job *job, Scratch *scratch, int64_t deadline)
{
    (void)deadline;
    TestJob *test = (TestJob *)job;
    Reader reader = test->world->reader;
    reader.scratch = scratch;
    reader.waiter = &job->waiter;
    reader.bricks = &(BrickSet){0};
    const CacheItem *item;
    Outcome outcome = chunks_get(&reader, test->key, test->mask, &item, &(Error){0});
    if (outcome == OUTCOME_DONE) {
        test->digest = item->digest;
        cache_release(item);
    }
    return outcome;
}

/* Meshes 96 chunks, each asked for four times with two masks. */
static uint64_t hash_of_world(int workers, const char *simd)
{
    TestWorld *world = test_world("[server]\nsimd = %s\n" SPHERE("5 9 3", 14) "blend = 3\n", simd);
    Pool *pool =
        start(workers, world->config.server.simd, world->config.world.field.source->scratch_bytes);
    static TestJob jobs[96 * 4];
    JobQueue queues[4];
    for (size_t i = 0; i < COUNT_OF(queues); i++)
        job_queue_init(&queues[i], JOB_LOADING);
    for (int i = 0; i < (int)COUNT_OF(jobs); i++) {
        int chunk = i / 4;
        ChunkKey key = {chunk / 8 % 6 * 2, {-(chunk & 1), -(chunk >> 1 & 1), -(chunk >> 2 & 1)}};
        key.at[0] += chunk < 48 ? 0 : 1 - key_limit(key.lod);
        jobs[i] = (TestJob){.job.run = mesh_chunk,
                            .world = world,
                            .key = key,
                            .mask = key.lod > 0 && i % 2 ? (unsigned)chunk % 63 + 1 : 0};
        submit(pool, &queues[i % 4], &jobs[i]);
    }
    finish(pool);
    assert_int_equal(world->world->chunks.primaries_made, 96);
    assert_int_equal(world->world->chunks.secondaries_made, 80);

    uint64_t hash = 0;
    for (size_t i = 0; i < COUNT_OF(jobs); i++)
        hash = XXH3_64bits_withSeed(&jobs[i].digest, sizeof jobs[i].digest, hash);
    test_world_free(world);
    return hash;
}

TEST(one_golden_hash_holds_across_workers_and_instruction_sets)
{
    const uint64_t golden = 0xb1cbe6551119486b;
    assert_int_equal(hash_of_world(1, "off"), golden);
    assert_int_equal(hash_of_world(1, "auto"), golden);
    assert_int_equal(hash_of_world(2, "auto"), golden);
    assert_int_equal(hash_of_world(7, "off"), golden);
}

static Outcome wait_at_gate(Job *job, Scratch *scratch, int64_t deadline)
{
    (void)job, (void)scratch, (void)deadline;
    sem_wait(&gate);
    return OUTCOME_DONE;
}

static Outcome count_runs(Job *job, Scratch *scratch, int64_t deadline)
{
    (void)scratch, (void)deadline;
    TestJob *test = (TestJob *)job;
    return ++test->runs < test->runs_needed ? OUTCOME_YIELDED : OUTCOME_DONE;
}

TEST(a_backlog_or_a_long_job_does_not_delay_another_queue)
{
    Pool *pool = start(1, SIMD_OFF, 0);
    JobQueue greedy, slow, polite;
    job_queue_init(&greedy, JOB_LOADING);
    job_queue_init(&slow, JOB_LOADING);
    job_queue_init(&polite, JOB_LOADING);
    static TestJob backlog[100];
    TestJob blocker = {.job.run = wait_at_gate};
    TestJob long_job = {.job.run = count_runs, .runs_needed = 500};
    TestJob quick = {.job.run = count_runs};
    TestJob cancelled = {.job.run = count_runs};

    submit(pool, &greedy, &blocker);
    for (size_t i = 0; i < COUNT_OF(backlog); i++) {
        backlog[i].job.run = count_runs;
        submit(pool, &greedy, &backlog[i]);
    }
    submit(pool, &slow, &long_job);
    submit(pool, &polite, &quick);
    submit(pool, &greedy, &cancelled);
    job_cancel(&cancelled.job);
    sem_post(&gate);
    finish(pool);

    /* Only the cancelled job, the blocker and one turn of the backlog may end before it. */
    assert_in_range(quick.place, 1, 3);
    assert_int_equal(long_job.runs, 500);
    assert_true(cancelled.runs == 0 && cancelled.job.outcome == OUTCOME_FAILED);
}

TEST(a_query_does_not_wait_for_many_queues_of_chunks)
{
    Pool *pool = start(1, SIMD_OFF, 0);
    static JobQueue queues[100];
    static TestJob chunks[COUNT_OF(queues)];
    for (size_t i = 0; i < COUNT_OF(queues); i++) {
        job_queue_init(&queues[i], JOB_LOADING);
        chunks[i].job.run = i == 0 ? wait_at_gate : count_runs;
        submit(pool, &queues[i], &chunks[i]);
    }
    JobQueue queue;
    job_queue_init(&queue, JOB_QUERY);
    TestJob query = {.job.run = count_runs};
    submit(pool, &queue, &query);
    sem_post(&gate);
    finish(pool);
    assert_in_range(query.place, 0, 1);
}

static Waiter *sleepers;

static Outcome sleep_once(Job *job, Scratch *scratch, int64_t deadline)
{
    (void)scratch, (void)deadline;
    TestJob *test = (TestJob *)job;
    if (test->runs++ > 0)
        return OUTCOME_DONE;
    waiters_push(&sleepers, &job->waiter);
    /* The last job wakes them all, including itself before it has parked. */
    if (test->runs_needed)
        waiters_wake(sleepers);
    return OUTCOME_PARKED;
}

TEST(a_parked_job_frees_its_worker_and_runs_again_when_woken)
{
    Pool *pool = start(1, SIMD_OFF, 0);
    JobQueue queue;
    job_queue_init(&queue, JOB_LOADING);
    TestJob jobs[] = {{.job.run = sleep_once}, {.job.run = sleep_once, .runs_needed = 1}};
    for (size_t i = 0; i < COUNT_OF(jobs); i++)
        submit(pool, &queue, &jobs[i]);
    finish(pool);
    assert_true(jobs[0].runs == 2 && jobs[1].runs == 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_golden_hash_holds_across_workers_and_instruction_sets),
        cmocka_unit_test(a_backlog_or_a_long_job_does_not_delay_another_queue),
        cmocka_unit_test(a_query_does_not_wait_for_many_queues_of_chunks),
        cmocka_unit_test(a_parked_job_frees_its_worker_and_runs_again_when_woken),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
