#include "support/world.h"

#include "engine/field/strata.h"

#include <stdio.h>
#include <xxhash.h>

#include "base/material.h"

static void post(void *signal)
{
    sem_post(signal);
}

static void wake(Waiter *waiter)
{
    sem_post(&CONTAINER_OF(waiter, TestWorld, waiter)->signal);
}

void test_read(TestWorld *world, const Snapshot *snapshot)
{
    snapshot_release(world->reader.snapshot);
    world->reader.snapshot = snapshot;
}

static void close_world(TestWorld *world)
{
    for (size_t i = 0; i < BUFFER_COUNT(&world->held, CacheItem *); i++)
        cache_release(BUFFER_ITEMS(&world->held, CacheItem *)[i]);
    buffer_free(&world->held);
    test_read(world, NULL);
    world_close(world->world);
    world->world = NULL;
}

bool test_world_reopen(TestWorld *world, Error *error)
{
    close_world(world);
    WorldSettings settings = config_world_settings(&world->config);
    world->world = world_open(&settings, (Notifier){post, &world->work_ended}, error);
    if (!world->world)
        return false;
    world->reader.chunks = &world->world->chunks;
    test_read(world, timeline_latest(world->world->timeline));
    return true;
}

/* Takes the source, if there is one, in place of the config's. */
static TestWorld *open_world(const char *text, Source *source)
{
    static int serial;
    char name[32];
    snprintf(name, sizeof name, "world-%d.ini", serial++);
    Path path = scratch_write(name, text, strlen(text));

    Error error;
    TestWorld *world = calloc(1, sizeof *world);
    REQUIRE(world);
    EXPECT(config_load(&world->config, &(Flags){.config = path.text}, &error), "%s", error.message);
    Field *field = &world->config.world.field;
    if (source) {
        field->source->destroy(field->source);
        field->source = source;
        field->cell_size = source->cell_size;
    }
    account_init(&world->account);
    sem_init(&world->signal, 0, 0);
    sem_init(&world->work_ended, 0, 0);
    world->waiter.wake = wake;
    Scratch *scratch = scratch_create(world->config.server.simd, field->source->scratch_bytes);
    world->reader = (Reader){NULL, NULL, scratch, &world->waiter, &world->bricks};
    EXPECT(test_world_reopen(world, &error), "%s", error.message);
    return world;
}

TestWorld *test_world(const char *format, ...)
{
    char *text;
    va_list args;
    va_start(args, format);
    const int size = vasprintf(&text, format, args);
    va_end(args);
    REQUIRE(size >= 0);
    TestWorld *world = open_world(text, NULL);
    free(text);
    return world;
}

TestWorld *test_world_with(Source *source)
{
    return open_world(EMPTY_WORLD, source);
}

void test_world_free(TestWorld *world)
{
    close_world(world);
    scratch_destroy(world->reader.scratch);
    config_free(&world->config);
    free(world);
}

typedef struct FunctionSource {
    Source source;
    ValueAt *value_at;
    const void *context;
} FunctionSource;

static Range unknown_bounds(const Source *source, Box box)
{
    (void)source, (void)box;
    return (Range){-1e9, 1e9};
}

static Range no_columns(const Source *source, Samples *samples)
{
    memset(columns_of(samples)->cover, MATERIAL_ROCK, sizeof columns_of(samples)->cover);
    return unknown_bounds(source, (Box){0});
}

static void fill_by_function(const Source *source, Samples *samples, Coverage coverage)
{
    (void)coverage;
    const FunctionSource *function = (const FunctionSource *)source;
    const Grid *grid = &samples->grid;
    for (int y = 0; y < grid->size[1]; y++) {
        for (int z = 0; z < grid->size[2]; z++) {
            for (int x = 0; x < grid->size[0]; x++) {
                const int32_t point[3] = {grid_coordinate(grid, 0, x), grid_coordinate(grid, 1, y),
                                          grid_coordinate(grid, 2, z)};
                samples->ground[samples_index(samples, x, y, z)] =
                    function->value_at(point, function->context);
            }
        }
    }
}

TestWorld *test_world_of(ValueAt *value_at, const void *context)
{
    TestWorld *world = test_world(EMPTY_WORLD);
    Source **source = &world->config.world.field.source;
    FunctionSource *function = malloc(sizeof *function);
    REQUIRE(function);
    *function = (FunctionSource){{.cell_size = 1,
                                  .bounds = unknown_bounds,
                                  .sample_columns = no_columns,
                                  .fill = fill_by_function,
                                  .materials = strata_materials,
                                  .destroy = (*source)->destroy},
                                 value_at,
                                 context};
    (*source)->destroy(*source);
    *source = &function->source;
    return world;
}

float static_noise(const int32_t point[3], const void *context)
{
    /* Few distinct values, zero among them, so that vertices often line up exactly. */
    uint64_t hash = XXH3_64bits_withSeed(point, sizeof(int32_t[3]), *(const uint64_t *)context);
    return (float)((int)(hash % 6) - 3);
}

/* Returns whether to try again. */
static bool resume(TestWorld *world, Outcome outcome)
{
    if (outcome == OUTCOME_PARKED)
        sem_wait(&world->signal);
    return outcome == OUTCOME_PARKED || outcome == OUTCOME_YIELDED;
}

const CacheItem *test_try_item(TestWorld *world, ChunkKey key, unsigned mask, Error *error)
{
    const CacheItem *item;
    error->code = ERROR_NONE;
    while (resume(world, chunks_get(&world->reader, key, mask, &item, error))) {
    }
    if (error->code != ERROR_NONE)
        return NULL;
    REQUIRE(buffer_append(&world->held, &item, sizeof(CacheItem *)));
    return item;
}

const CacheItem *test_item(TestWorld *world, ChunkKey key, unsigned mask)
{
    Error error;
    const CacheItem *item = test_try_item(world, key, mask, &error);
    EXPECT(item, "%s", error.message);
    return item;
}

uint64_t test_digest(TestWorld *world)
{
    uint64_t digest = 0;
    for (int i = 0; i < 7 * 8; i++) {
        ChunkKey key = {(i / 8 + 1) / 2, {-(i & 1), -(i >> 1 & 1), -(i >> 2 & 1)}};
        digest = digest * 31 + test_item(world, key, i / 8 % 2 ? ALL_FACES : 0)->digest;
    }
    return digest;
}

const Mesh *test_mesh(TestWorld *world, ChunkKey key, unsigned mask)
{
    return test_item(world, key, mask)->value;
}

static Traced traced_from(const RayResult *result, ErrorCode error)
{
    Traced traced = {error,       result->inside,     result->has_hit,
                     result->hit, result->span_count, {{0, 0}}};
    if (traced.span_count > 0)
        memcpy(traced.spans, result->spans,
               MIN(traced.span_count * sizeof(Range), sizeof traced.spans));
    return traced;
}

Traced test_trace_with(TestWorld *world, Ray ray, RayOptions options)
{
    Trace trace = {0};
    ChunkMemo memo = {0};
    Error error = {0};
    ray.direction = vec3_normalize(ray.direction);
    trace_begin(&trace, ray, options, world->config.world.field.cell_size);
    while (resume(world, trace_run(&trace, &(QueryContext){&world->reader, &memo, 0, &error})))
        memo_release(&memo);
    memo_release(&memo);
    Traced traced = traced_from(&trace.result, error.code);
    trace_free(&trace);
    return traced;
}

Traced test_trace(TestWorld *world, Vec3 origin, Vec3 direction, Range t, RayMode mode, int lod)
{
    return test_trace_with(world, (Ray){origin, direction, t},
                           (RayOptions){.mode = mode, .lod = lod});
}

void test_run_batch(TestWorld *world, RayBatch *batch)
{
    Error error = {0};
    while (resume(world, ray_batch_run(batch, &(QueryContext){&world->reader, NULL, 0, &error}))) {
    }
    assert_int_equal(error.code, ERROR_NONE);
}

Traced test_sweep(TestWorld *world, Vec3 origin, Vec3 direction, double t_max, Capsule body)
{
    Sweep sweep;
    ChunkMemo memo = {0};
    Error error = {0};
    sweep_begin(&sweep, (Ray){origin, vec3_normalize(direction), {0, t_max}},
                (Body){body, vec3(0, 1, 0)}, NULL, world->config.world.field.cell_size);
    while (resume(world, sweep_run(&sweep, &(QueryContext){&world->reader, &memo, 0, &error})))
        memo_release(&memo);
    memo_release(&memo);
    return traced_from(&sweep.result, error.code);
}

MoveResult test_move(TestWorld *world, const MovingBody *body, const ShapeSet *shapes)
{
    Move move = {0};
    ChunkMemo memo = {0};
    Error error = {0};
    move_begin(&move, body, shapes, world->config.world.field.cell_size);
    while (resume(world, move_run(&move, &(QueryContext){&world->reader, &memo, 0, &error})))
        memo_release(&memo);
    memo_release(&memo);
    move_free(&move);
    EXPECT(error.code == ERROR_NONE, "%s", error.message);
    return move.result;
}

PointSample test_sample(TestWorld *world, Vec3 point)
{
    PointSample sample;
    Buffer shapes = {0};
    Error error = {0};
    while (resume(world, sample_point(&(QueryContext){&world->reader, NULL, 0, &error}, point,
                                      &shapes, &sample))) {
    }
    EXPECT(error.code == ERROR_NONE, "%s", error.message);
    buffer_free(&shapes);
    return sample;
}

double test_ground(TestWorld *world, double x, double z)
{
    Traced traced =
        test_trace(world, vec3(x, 1e4, z), vec3(0, -1, 0), (Range){0, 2e4}, RAY_FIRST, 0);
    EXPECT(traced.has_hit, "no ground at %g, %g", x, z);
    return traced.hit.position.y;
}
