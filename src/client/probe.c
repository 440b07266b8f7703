/* `height`, `sample` and `sweep`. */
#include "base/util.h"
#include "client/connection.h"
#include "client/ray.h"
#include "client/replies.gen.h"
#include "client/vector.h"

static Decoder decode_heights, decode_samples, decode_sweep;

static const Method height_method = {"height", TERRAIN_EVENT_HEIGHTS, sizeof(TerrainHeights),
                                     decode_heights, EFFECT_READ};
static const Method sample_method = {"sample", TERRAIN_EVENT_SAMPLES, sizeof(TerrainSamples),
                                     decode_samples, EFFECT_READ};
static const Method sweep_method = {"sweep", TERRAIN_EVENT_SWEEP, sizeof(TerrainRayResult),
                                    decode_sweep, EFFECT_READ};

static void pack_columns(Buffer *out, const Collection *list)
{
    const TerrainColumn *columns = list->source;
    pack_array(out, list->count);
    for (size_t i = 0; i < list->count; i++)
        pack_doubles(out, (double[]){columns[i].x, columns[i].z}, 2);
}

static void write_height(TerrainClient *client, const TerrainHeightQuery *query,
                         Recipient recipient)
{
    Buffer *out = request_begin(&client->requests, &height_method, recipient);
    const WireHeightArgs args = {
        .points = {query->count, .source = query->columns, pack_columns},
        .below = query->below,
        .has_below = query->has_below,
        .moment = request_moment(&client->requests, query->moment),
    };
    wire_pack_height_args(out, &args);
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
    WireHeightResult wire;
    wire_decode_height_result(reply, value, &wire);
    TerrainHeight *items = reply_allocate(reply, wire.heights.count, sizeof *items);
    for (size_t i = 0; items && i < wire.heights.count; i++)
        items[i].found = value_number(&wire.heights.values[i], &items[i].y);
    *(TerrainHeights *)result = (TerrainHeights){wire.revision, wire.heights.count, items};
}

static void pack_points(Buffer *out, const Collection *list)
{
    const TerrainVec3 *points = list->source;
    pack_array(out, list->count);
    for (size_t i = 0; i < list->count; i++)
        pack_doubles(out, from_public(points[i]).at, 3);
}

static void write_sample(TerrainClient *client, const TerrainSampleQuery *query,
                         Recipient recipient)
{
    Buffer *out = request_begin(&client->requests, &sample_method, recipient);
    const WireSampleArgs args = {
        .points = {query->count, .source = query->points, pack_points},
        .moment = request_moment(&client->requests, query->moment),
    };
    wire_pack_sample_args(out, &args);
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
    WireSampleResult wire;
    wire_decode_sample_result(reply, value, &wire);
    size_t count = MIN(wire.solid.count, wire.materials.count);
    reply->malformed |= wire.solid.count != wire.materials.count;
    TerrainSample *items = reply_allocate(reply, count, sizeof *items);
    for (size_t i = 0; items && i < count; i++) {
        items[i].solid = read_flag(reply, &wire.solid.values[i]);
        if (items[i].solid)
            items[i].material = copy_text(reply, read_text(reply, &wire.materials.values[i]));
    }
    *(TerrainSamples *)result = (TerrainSamples){wire.revision, count, items};
}

static void write_sweep(TerrainClient *client, const TerrainFullSweep *full, Recipient recipient)
{
    Buffer *out = request_begin(&client->requests, &sweep_method, recipient);
    const WireSweepArgs args = {
        .path = ray_to_wire(&full->sweep.path),
        .radius = full->sweep.radius,
        .half_height = full->sweep.half_height,
        .up = from_public(full->up),
        .has_up = is_given(full->up),
        .shapes = solids_to_wire(full->shapes, full->shape_count),
        .has_shapes = full->shape_count > 0,
        .moment = request_moment(&client->requests, full->sweep.moment),
    };
    wire_pack_sweep_args(out, &args);
}

TerrainRayResult *terrain_full_sweep(TerrainClient *client, const TerrainFullSweep *sweep,
                                     TerrainError *error)
{
    write_sweep(client, sweep, TO_CALLER);
    return client_call(client, error);
}

TerrainRequest terrain_send_full_sweep(TerrainClient *client, const TerrainFullSweep *sweep)
{
    write_sweep(client, sweep, TO_POLL);
    return request_send(&client->requests);
}

TerrainRayResult *terrain_sweep(TerrainClient *client, const TerrainSweep *sweep,
                                TerrainError *error)
{
    return terrain_full_sweep(client, &(TerrainFullSweep){.sweep = *sweep}, error);
}

TerrainRequest terrain_send_sweep(TerrainClient *client, const TerrainSweep *sweep)
{
    return terrain_send_full_sweep(client, &(TerrainFullSweep){.sweep = *sweep});
}

static void decode_sweep(Reply *reply, const Value *value, void *result)
{
    TerrainRayResult *sweep = result;
    WireSweepResult wire;
    wire_decode_sweep_result(reply, value, &wire);
    sweep->revision = wire.revision;
    copy_first_hit(reply, &wire.answer, sweep);
}
