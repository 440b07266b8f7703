#include "base/util.h"
#include "client/connection.h"
#include "client/ray.h"
#include "client/vector.h"
#include "wire/pack.h"

static Decoder decode_heights, decode_samples;

static const Method height_method = {"height", TERRAIN_EVENT_HEIGHTS, sizeof(TerrainHeights),
                                     decode_heights, EFFECT_READ};
static const Method sample_method = {"sample", TERRAIN_EVENT_SAMPLES, sizeof(TerrainSamples),
                                     decode_samples, EFFECT_READ};
static const Method sweep_method = {"sweep", TERRAIN_EVENT_SWEEP, sizeof(TerrainRayResult),
                                    decode_ray, EFFECT_READ};

static void write_height(TerrainClient *client, const TerrainHeightQuery *query,
                         Recipient recipient)
{
    Buffer *out = request_begin(&client->requests, &height_method, recipient);
    pack_map(out, 2 + query->has_below);
    put_moment(&client->requests, query->moment);
    if (query->has_below)
        put_double(out, "below", query->below);
    put_array(out, "points", query->count);
    for (size_t i = 0; i < query->count; i++)
        pack_doubles(out, (double[]){query->columns[i].x, query->columns[i].z}, 2);
}

TerrainHeights *terrain_height(TerrainClient *client, const TerrainHeightQuery *query,
                               TerrainError *error)
{
    write_height(client, query, TO_CALLER);
    return client_call(client, error);
}

TerrainRequest terrain_send_height(TerrainClient *client, const TerrainHeightQuery *query)
{
    write_height(client, query, TO_POLL);
    return request_send(&client->requests);
}

static void decode_heights(Reply *reply, const Value *value, void *result)
{
    List list = read_list(reply, value_get(value, "heights"));
    TerrainHeight *items = reply_allocate(reply, list.count, sizeof *items);
    for (size_t i = 0; items && i < list.count; i++)
        items[i].found = value_number(&list.items[i], &items[i].y);
    *(TerrainHeights *)result =
        (TerrainHeights){read_count(reply, value_get(value, "revision")), list.count, items};
}

static void write_sample(TerrainClient *client, const TerrainSampleQuery *query,
                         Recipient recipient)
{
    Buffer *out = request_begin(&client->requests, &sample_method, recipient);
    pack_map(out, 2);
    put_moment(&client->requests, query->moment);
    put_array(out, "points", query->count);
    for (size_t i = 0; i < query->count; i++)
        pack_doubles(out, from_public(query->points[i]).at, 3);
}

TerrainSamples *terrain_sample(TerrainClient *client, const TerrainSampleQuery *query,
                               TerrainError *error)
{
    write_sample(client, query, TO_CALLER);
    return client_call(client, error);
}

TerrainRequest terrain_send_sample(TerrainClient *client, const TerrainSampleQuery *query)
{
    write_sample(client, query, TO_POLL);
    return request_send(&client->requests);
}

static void decode_samples(Reply *reply, const Value *value, void *result)
{
    List solid = read_list(reply, value_get(value, "solid"));
    List materials = read_list(reply, value_get(value, "materials"));
    size_t count = MIN(solid.count, materials.count);
    reply->malformed |= solid.count != materials.count;
    TerrainSample *items = reply_allocate(reply, count, sizeof *items);
    for (size_t i = 0; items && i < count; i++) {
        items[i].solid = read_flag(reply, &solid.items[i]);
        items[i].material = items[i].solid ? read_string(reply, &materials.items[i]) : NULL;
    }
    *(TerrainSamples *)result =
        (TerrainSamples){read_count(reply, value_get(value, "revision")), count, items};
}

static void write_sweep(TerrainClient *client, const TerrainSweep *sweep, Recipient recipient)
{
    Buffer *out = request_begin(&client->requests, &sweep_method, recipient);
    pack_map(out, 6);
    put_ray(out, &sweep->path);
    put_double(out, "radius", sweep->radius);
    put_double(out, "half_height", sweep->half_height);
    put_moment(&client->requests, sweep->moment);
}

TerrainRayResult *terrain_sweep(TerrainClient *client, const TerrainSweep *sweep,
                                TerrainError *error)
{
    write_sweep(client, sweep, TO_CALLER);
    return client_call(client, error);
}

TerrainRequest terrain_send_sweep(TerrainClient *client, const TerrainSweep *sweep)
{
    write_sweep(client, sweep, TO_POLL);
    return request_send(&client->requests);
}
