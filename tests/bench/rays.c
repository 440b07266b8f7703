/* Times warm rays on one thread, and Embree on the same triangles. Prints a line of JSON for each
 * kind of ray, and one for the indexes. */
#include <embree3/rtcore.h>
#include <stdio.h>

#include "support/world.h"

enum {
    RAYS = 100000,
    PASSES = 7,
    REACH = 16, /* chunks from the centre, in x and z */
    LOWEST = -5,
    HIGHEST = 4,
};

#define SPREAD 300.0 /* of the origins; their rays stay within REACH */
#define LENGTH 200.0

typedef struct Peer {
    RTCDevice device;
    RTCScene scene;
    _Atomic ssize_t bytes;
    size_t chunks, our_bytes, buffer_bytes;
} Peer;

static const RayOptions first_hit = {.mode = RAY_FIRST};
static Ray rays[RAYS];

static bool count_memory(void *peer, ssize_t bytes, bool afterwards)
{
    (void)afterwards;
    ((Peer *)peer)->bytes += bytes;
    return true;
}

static RTCScene build_chunk(Peer *peer, const Mesh *mesh)
{
    RTCGeometry geometry = rtcNewGeometry(peer->device, RTC_GEOMETRY_TYPE_TRIANGLE);
    ssize_t before = peer->bytes;
    float *positions = rtcSetNewGeometryBuffer(geometry, RTC_BUFFER_TYPE_VERTEX, 0,
                                               RTC_FORMAT_FLOAT3, 12, mesh->vertex_count);
    uint32_t *indices = rtcSetNewGeometryBuffer(geometry, RTC_BUFFER_TYPE_INDEX, 0,
                                                RTC_FORMAT_UINT3, 12, mesh->triangle_count);
    peer->buffer_bytes += (size_t)(peer->bytes - before);
    for (size_t i = 0; i < (size_t)3 * mesh->vertex_count; i++)
        positions[i] = (float)mesh->positions[i] / CELL_UNITS;
    for (size_t i = 0; i < (size_t)3 * mesh->triangle_count; i++)
        indices[i] = mesh_index(mesh, i);
    rtcCommitGeometry(geometry);
    RTCScene chunk = rtcNewScene(peer->device);
    rtcAttachGeometry(chunk, geometry);
    rtcReleaseGeometry(geometry);
    rtcCommitScene(chunk);
    return chunk;
}

static void add_instance(Peer *peer, ChunkKey key, const Mesh *mesh)
{
    Vec3 at = key_box(key).min;
    const float placing[] = {1, 0, 0, 0, 1, 0, 0, 0, 1, (float)at.x, (float)at.y, (float)at.z};
    RTCScene chunk = build_chunk(peer, mesh);
    RTCGeometry instance = rtcNewGeometry(peer->device, RTC_GEOMETRY_TYPE_INSTANCE);
    rtcSetGeometryInstancedScene(instance, chunk);
    rtcSetGeometryTransform(instance, 0, RTC_FORMAT_FLOAT3X4_COLUMN_MAJOR, placing);
    rtcCommitGeometry(instance);
    rtcAttachGeometry(peer->scene, instance);
    rtcReleaseGeometry(instance);
    rtcReleaseScene(chunk);
    peer->chunks++;
    peer->our_bytes += (size_t)((const uint8_t *)mesh->indices - (const uint8_t *)mesh->index);
}

/* The cast functions return the nanoseconds taken, and set each ray's t, or −1 for a miss. */

static int64_t cast_batches(TestWorld *world, double *hits)
{
    static RayBatch batch;
    const QueryContext turn = {&world->reader, NULL, INT64_MAX, &(Error){0}};
    int64_t began = clock_now();
    for (int first = 0; first < RAYS; first += batch.count) {
        ray_batch_begin(&batch, &rays[first], MIN(RAYS - first, BATCH_RAYS), first_hit, 1);
        REQUIRE(ray_batch_run(&batch, &turn) == OUTCOME_DONE);
        for (int i = 0; i < batch.count; i++)
            hits[first + i] = batch.results[i].has_hit ? batch.results[i].hit.t : -1;
    }
    return clock_now() - began;
}

static int64_t cast_each(TestWorld *world, double *hits)
{
    Trace trace = {0};
    const QueryContext turn = {&world->reader, NULL, INT64_MAX, &(Error){0}};
    int64_t began = clock_now();
    for (int i = 0; i < RAYS; i++) {
        trace_begin(&trace, rays[i], first_hit, 1);
        REQUIRE(trace_run(&trace, &turn) == OUTCOME_DONE);
        hits[i] = trace.result.has_hit ? trace.result.hit.t : -1;
    }
    trace_free(&trace);
    return clock_now() - began;
}

static int64_t cast_theirs(const Peer *peer, double *hits)
{
    struct RTCIntersectContext context;
    rtcInitIntersectContext(&context);
    int64_t began = clock_now();
    for (int i = 0; i < RAYS; i++) {
        Vec3 from = rays[i].origin;
        Vec3 way = rays[i].direction;
        struct RTCRayHit ray = {.ray = {(float)from.x, (float)from.y, (float)from.z, 0,
                                        (float)way.x, (float)way.y, (float)way.z, .tfar = LENGTH,
                                        .mask = UINT32_MAX},
                                .hit.geomID = RTC_INVALID_GEOMETRY_ID};
        rtcIntersect1(peer->scene, &context, &ray);
        hits[i] = ray.hit.geomID == RTC_INVALID_GEOMETRY_ID ? -1 : ray.ray.tfar;
    }
    return clock_now() - began;
}

static void compare(TestWorld *world, const Peer *peer, const char *name)
{
    static double ours[RAYS];
    static double theirs[RAYS];
    static double alone[RAYS];
    int64_t least[3] = {INT64_MAX, INT64_MAX, INT64_MAX};
    for (int pass = 0; pass < PASSES; pass++) {
        const int64_t took[3] = {cast_batches(world, ours), cast_theirs(peer, theirs),
                                 cast_each(world, alone)};
        for (int i = 0; i < 3; i++)
            least[i] = MIN(least[i], took[i]);
    }
    int hits = 0;
    int agreeing = 0;
    for (int i = 0; i < RAYS; i++) {
        REQUIRE(ours[i] == alone[i]);
        hits += ours[i] >= 0;
        agreeing += fabs(ours[i] - theirs[i]) < 0.01;
    }
    printf("{\"name\": \"%s\", \"hits\": %f, \"agree\": %f, \"ours\": %f, \"theirs\": %f, "
           "\"alone\": %f}\n",
           name, (double)hits / RAYS, (double)agreeing / RAYS, (double)least[0] / RAYS,
           (double)least[1] / RAYS, (double)least[2] / RAYS);
}

/* Makes level rays that start `height` above the ground. For a height of 0, it makes rays that
 * point down from above all the terrain. */
static void aim(TestWorld *world, double height)
{
    Random random = random_seeded(1);
    for (int i = 0; i < RAYS; i++) {
        Vec3 from = random_in_cube(&random, SPREAD);
        double heading = random_between(&random, 0, 2 * M_PI);
        from.y = height > 0 ? test_ground(world, from.x, from.z) + height : LENGTH / 2;
        Vec3 way = height > 0 ? vec3(cos(heading), 0, sin(heading)) : vec3(0, -1, 0);
        rays[i] = (Ray){from, way, {0, LENGTH}};
    }
}

int main(void)
{
    TestWorld *world = test_world("[server]\ncache = 1GiB\n");
    Peer peer = {.device = rtcNewDevice("threads=1")};
    rtcSetDeviceMemoryMonitorFunction(peer.device, count_memory, &peer);
    peer.scene = rtcNewScene(peer.device);
    EXTENT_EACH (at, ((Extent){{-REACH, LOWEST, -REACH}, {REACH - 1, HIGHEST, REACH - 1}})) {
        ChunkKey key = {0, {at[0], at[1], at[2]}};
        const Mesh *mesh = test_mesh(world, key, 0);
        if (mesh->triangle_count > 0)
            add_instance(&peer, key, mesh);
    }
    rtcCommitScene(peer.scene);

    static const struct {
        const char *name;
        double height;
    } kinds[] = {{"Ground probes", 0}, {"Sight lines 2 m up", 2}, {"Sight lines 20 m up", 20}};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        aim(world, kinds[i].height);
        compare(world, &peer, kinds[i].name);
    }
    printf("{\"chunks\": %zu, \"ours\": %zu, \"theirs\": %zu}\n", peer.chunks,
           peer.our_bytes / peer.chunks, ((size_t)peer.bytes - peer.buffer_bytes) / peer.chunks);
    rtcReleaseScene(peer.scene);
    rtcReleaseDevice(peer.device);
    test_world_free(world);
    return EXIT_SUCCESS;
}
