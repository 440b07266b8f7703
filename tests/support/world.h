/* A world with its cache, read by plain calls on the test's own thread. */
#pragma once

#include "config/config.h"
#include "query/ray.h"
#include "support/test.h"

typedef struct TestWorld {
    Config config;
    Chunks chunks;
    Reader reader;
    Buffer held; /* cache items */
} TestWorld;

#define EMPTY_WORLD "[world]\nsource = empty\n"
#define PLANE_WORLD(height) "[world]\nsource = plane\n[plane]\nheight = " #height "\n"
#define SPHERE(center, radius)                                                                     \
    "[shape.ball]\nkind = sphere\ncenter = " center "\nradius = " #radius "\n"

/* The config's text. */
TestWorld *test_world(const char *format, ...) PRINTF_LIKE(1, 2);

/* Its value at each level-0 lattice point is what the function gives. */
typedef float ValueAt(const int32_t point[3], const void *context);
TestWorld *test_world_of(ValueAt *value_at, const void *context);

/* Every point is solid or not by chance, which makes every case occur. The context is a uint64_t.
 */
ValueAt static_noise;

void test_world_free(TestWorld *world);

/* They last as long as the world. */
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

/* The y of the highest level-0 ground below 10 km. */
double test_ground(TestWorld *world, double x, double z);
