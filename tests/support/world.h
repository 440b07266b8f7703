/* A world with its store and cache, read by plain calls on the test's own thread. */
#pragma once

#include <semaphore.h>

#include "config/config.h"
#include "engine/internal.h"
#include "engine/query/batch.h"
#include "engine/query/move.h"
#include "engine/query/points.h"
#include "engine/query/sweep.h"
#include "support/test.h"

typedef struct TestWorld {
    Config config;
    World *world;
    Reader reader; /* of the latest revision, unless a test moves it back */
    BrickSet bricks;
    Waiter waiter;
    Account account;
    sem_t signal;     /* the waiter was woken */
    sem_t work_ended; /* it is time for world_dispatch() */
    Buffer held;      /* cache items */
} TestWorld;

/* Opens a world from a config's text. */
TestWorld *test_world(const char *format, ...) PRINTF_LIKE(1, 2);

/* Opens a world on a source, which it takes. */
TestWorld *test_world_with(Source *source);

/* Opens a world whose value at each level-0 lattice point is what the function returns. */
typedef float ValueAt(const int32_t point[3], const void *context);
TestWorld *test_world_of(ValueAt *value_at, const void *context);

/* Every point is solid or not by chance, which makes every case occur. The context is a uint64_t.
 */
ValueAt static_noise;

/* Closes the world, and opens its store again. After a failure, the world must be reopened before
 * any other use. */
bool test_world_reopen(TestWorld *world, Error *error);

void test_world_free(TestWorld *world);

/* Returns NULL on failure. */
const CacheItem *test_try_item(TestWorld *world, ChunkKey key, unsigned mask, Error *error);

/* The results of these last as long as the world is open. */
const CacheItem *test_item(TestWorld *world, ChunkKey key, unsigned mask);
const Mesh *test_mesh(TestWorld *world, ChunkKey key, unsigned mask);

typedef struct Traced {
    ErrorCode error;
    bool inside, has_hit;
    RayHit hit;
    size_t span_count;
    Range spans[256];
} Traced;

/* Makes the trace yield as often as it can. */
Traced test_trace(TestWorld *world, Vec3 origin, Vec3 direction, Range t, RayMode mode, int lod);

Traced test_trace_with(TestWorld *world, Ray ray, RayOptions options);
/* Runs a begun batch to its end, and makes it yield as often as it can. */
void test_run_batch(TestWorld *world, RayBatch *batch);

Traced test_sweep(TestWorld *world, Vec3 origin, Vec3 direction, double t_max, Capsule body);
MoveResult test_move(TestWorld *world, const MovingBody *body, const ShapeSet *shapes);
PointSample test_sample(TestWorld *world, Vec3 point);

/* The y of the highest level-0 ground below 10 km. */
double test_ground(TestWorld *world, double x, double z);

Brush test_sphere(BrushOp op, Vec3 center, double radius, uint8_t material);
Brush test_box(BrushOp op, Vec3 center, Vec3 half_size, uint8_t material);

/* Returns a brush with a random op and shape, within `spread` of `center`. */
Brush test_random_brush(Random *random, Vec3 center, double spread);

/* Starts an edit, for test_collect(). */
void test_start_edit(TestWorld *world, Edit *edit);

/* The `ended` of an edit that test_collect() is to wait for. */
void test_count_edit(Edit *edit);

/* Waits until that many edits have ended, and moves the reader to the latest revision. */
void test_collect(TestWorld *world, size_t count);

/* Applies an edit, and moves the reader to the latest revision. Free the edit with edit_free(). */
void test_submit(TestWorld *world, Edit *edit);

/* Counts of solid samples, by material. */
typedef struct Volumes {
    int64_t added[MATERIAL_COUNT], removed[MATERIAL_COUNT];
} Volumes;

/* Returns those of an edit that has ended, which must have succeeded, and frees the edit. */
Volumes test_volumes(const TestWorld *world, Edit *edit);

/* Applies an edit, which must succeed, and returns what it removed and added. */
Volumes test_edit(TestWorld *world, const Brush *brushes, size_t count);

static inline Volumes test_brush(TestWorld *world, Brush brush)
{
    return test_edit(world, &brush, 1);
}

/* Makes the reader read this snapshot, which it takes. */
void test_read(TestWorld *world, const Snapshot *snapshot);

/* Hashes the chunks that meet at the origin, at levels 0 to 3, with and without masks. */
uint64_t test_digest(TestWorld *world);
